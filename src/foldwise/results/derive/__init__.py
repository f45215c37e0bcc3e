"""Work results out from stored predictions. Nothing here fits a model."""
