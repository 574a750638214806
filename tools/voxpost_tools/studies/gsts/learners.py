"""The paper's classifiers. Each takes training rows and labels, and labels the test rows."""

import numpy as np
from scipy.sparse.csgraph import breadth_first_order, minimum_spanning_tree
from sklearn import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from voxpost.base.arrays import Flags, Floats
from voxpost_tools.studies.gsts.baselines import IMAGE_FRAMES, MEL_BANDS

SVM = make_pipeline(StandardScaler(), SVC(class_weight="balanced"))
FOREST = RandomForestClassifier(60, min_samples_leaf=5, class_weight="balanced", random_state=0)
CNN_EPOCHS = 12


def svm(rows: Floats, labels: Flags, test: Floats) -> Flags:
    return np.asarray(clone(SVM).fit(rows, labels).predict(test))


def forest(rows: Floats, labels: Flags, test: Floats) -> Flags:
    return np.asarray(clone(FOREST).fit(rows, labels).predict(test))


def bayesian_network(rows: Floats, labels: Flags, test: Floats) -> Flags:
    """Tree-augmented and Gaussian: each feature depends on the label and on one other feature."""
    classes = rows[~labels], rows[labels]
    dependence = sum(np.corrcoef(members.T) ** 2 for members in classes)
    _, parents = breadth_first_order(minimum_spanning_tree(3 - dependence), 0, directed=False)
    has_parent, parents = parents >= 0, np.maximum(parents, 0)

    def log_likelihood(members: Floats) -> Floats:
        seen, unseen = members - members.mean(axis=0), test - members.mean(axis=0)
        slopes = has_parent * (seen * seen[:, parents]).mean(axis=0) / seen[:, parents].var(axis=0)
        variances = (seen - slopes * seen[:, parents]).var(axis=0) + 1e-12
        errors = unseen - slopes * unseen[:, parents]
        return np.asarray(-(errors**2 / variances + np.log(variances)).sum(axis=1))

    return log_likelihood(classes[1]) > log_likelihood(classes[0])


def cnn(rows: Floats, labels: Flags, test: Floats) -> Flags:
    import keras

    keras.utils.set_random_seed(0)
    network = keras.Sequential([
        keras.layers.Reshape((IMAGE_FRAMES, MEL_BANDS, 1)),
        keras.layers.Conv2D(8, 3, activation="relu"),
        keras.layers.MaxPool2D(),
        keras.layers.Conv2D(16, 3, activation="relu"),
        keras.layers.AveragePooling2D((13, 1)),
        keras.layers.Flatten(),
        keras.layers.Dense(1, "sigmoid"),
    ])  # fmt: skip
    network.compile(keras.optimizers.Adam(3e-3), "binary_crossentropy")
    weights = np.where(labels, 0.5 / labels.mean(), 0.5 / (1 - labels.mean()))
    mean = rows.mean(axis=0)
    network.fit(rows - mean, 1.0 * labels, sample_weight=weights, epochs=CNN_EPOCHS, verbose=0)
    return np.asarray(network(test - mean))[:, 0] > 0.5
