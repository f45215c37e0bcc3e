"""Data to learn on."""

import numpy as np

from foldwise.data.rows import Array


def noisy_sine() -> tuple[Array, Array, Array, Array]:
    """Make a small regression data set: a sine wave with noise and outliers.

    Every call returns the same data.

    Returns
    -------
    X_train : ndarray of shape (1000, 1)
        The only feature of the training rows.
    y_train : ndarray of shape (1000,)
        The target of the training rows.
    X_test : ndarray of shape (1000, 1)
        The only feature of the test rows.
    y_test : ndarray of shape (1000,)
        The target of the test rows.

    Examples
    --------
    >>> import foldwise as fw
    >>> X_train, y_train, X_test, y_test = fw.datasets.noisy_sine()
    >>> X_train.shape, y_test.shape
    ((1000, 1), (1000,))
    """
    random = np.random.RandomState(3)
    x = random.random_sample(2000) * 8 * 3.1415
    y = np.sin(x) + random.normal(scale=0.3, size=2000)
    for count, scale in ((300, 1.0), (80, 3.0)):
        positions = random.randint(2000, size=count)
        y[positions] += random.normal(scale=scale, size=count)
    X = x[:, np.newaxis]
    return X[:1000], y[:1000], X[1000:], y[1000:]
