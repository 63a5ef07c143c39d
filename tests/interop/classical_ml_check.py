"""Exported scikit-learn, XGBoost and LightGBM models give ONNX Runtime's labels and numbers."""

import functools
import unittest
import warnings

import lightgbm
import numpy as np
import onnx
import onnxmltools
import onnxruntime
import pandas as pd
import skl2onnx
import xgboost
from onnxmltools.convert.common import data_types as booster_types
from skl2onnx.common import data_types
from sklearn import (
    calibration,
    cluster,
    compose,
    decomposition,
    discriminant_analysis,
    ensemble,
    feature_extraction,
    feature_selection,
    gaussian_process,
    impute,
    linear_model,
    mixture,
    multiclass,
    naive_bayes,
    neighbors,
    neural_network,
    preprocessing,
    svm,
    tree,
)
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from tools.python_package.built import sluice

# Of each number, as a share of the largest in its output. Labels must be equal.
TOLERANCE = 2e-5
OPSETS = {"": 21, "ai.onnx.ml": 3}
TRAINING_ROWS = 200

RNG = np.random.default_rng(0)
X = RNG.standard_normal((TRAINING_ROWS + 101, 6)).astype(np.float32)
GAPPED = np.where(RNG.random(X.shape) < 0.15, np.float32("nan"), X)
SIGNAL = X[:, 0] + X[:, 1] * X[:, 2] + 0.3 * RNG.standard_normal(len(X))
QUARTER = np.digitize(SIGNAL, [-0.8, 0, 0.8])
LABELS = {
    "two numbers": QUARTER // 2 * 3 + 4,
    "two strings": np.array(["no", "yes"])[QUARTER // 2],
    "four numbers": QUARTER,
    "four strings": np.array(["ant", "bee", "été", "猫"])[QUARTER],
}
WORDS = ["The", "the", "a", "Cat", "cats", "sat", "ON", "mat", "dog,", "ran.", "42", "x_y", "don't"]
WORDS += ["été", "ÉTÉ", "Über", "straße", "Ψυχή"]
TEXTS = np.array([" ".join(RNG.choice(WORDS, RNG.integers(0, 14))) for _ in X], object)
# ONNX Runtime needs the locale on the host, and this is the one that every host has.
TEXT_OPTIONS = {"locale": "C.UTF-8"}

TRANSFORMERS = [
    preprocessing.Binarizer(threshold=0.2),
    preprocessing.KBinsDiscretizer(n_bins=4, encode="onehot-dense"),
    preprocessing.MaxAbsScaler(),
    preprocessing.MinMaxScaler(clip=True),
    preprocessing.Normalizer("l1"),
    preprocessing.Normalizer("l2"),
    preprocessing.Normalizer("max"),
    preprocessing.PolynomialFeatures(),
    preprocessing.PowerTransformer(),
    preprocessing.RobustScaler(),
    preprocessing.StandardScaler(),
    decomposition.PCA(3, whiten=True),
    decomposition.TruncatedSVD(3),
    feature_selection.SelectKBest(k=3),
    cluster.KMeans(4),
    mixture.GaussianMixture(3),
    ensemble.IsolationForest(n_estimators=4),
    svm.OneClassSVM(),
]
CLASSIFIERS = [
    linear_model.LogisticRegression(),
    linear_model.RidgeClassifier(),
    linear_model.SGDClassifier(loss="log_loss"),
    discriminant_analysis.LinearDiscriminantAnalysis(),
    svm.LinearSVC(),
    svm.SVC(),
    svm.SVC(probability=True),
    svm.SVC(kernel="poly", coef0=1),
    svm.NuSVC(kernel="sigmoid", nu=0.3),
    tree.DecisionTreeClassifier(),
    ensemble.RandomForestClassifier(15),
    ensemble.ExtraTreesClassifier(15, max_depth=6),
    ensemble.GradientBoostingClassifier(n_estimators=10),
    ensemble.HistGradientBoostingClassifier(max_iter=10),
    ensemble.AdaBoostClassifier(n_estimators=5),
    ensemble.BaggingClassifier(n_estimators=3),
    naive_bayes.BernoulliNB(),
    naive_bayes.GaussianNB(),
    neighbors.KNeighborsClassifier(),
    neural_network.MLPClassifier((8,), max_iter=30),
    calibration.CalibratedClassifierCV(svm.LinearSVC(), cv=2),
    multiclass.OneVsRestClassifier(linear_model.LogisticRegression()),
]
REGRESSORS = [
    linear_model.LinearRegression(),
    linear_model.BayesianRidge(),
    linear_model.ElasticNet(0.1),
    svm.LinearSVR(),
    svm.SVR(),
    svm.NuSVR(kernel="poly", degree=4),
    tree.DecisionTreeRegressor(),
    ensemble.RandomForestRegressor(15),
    ensemble.GradientBoostingRegressor(n_estimators=20),
    ensemble.HistGradientBoostingRegressor(max_iter=20),
    neighbors.KNeighborsRegressor(weights="distance"),
    neural_network.MLPRegressor(hidden_layer_sizes=(8,), max_iter=30),
]


def fitted(estimator, x, y):
    estimator = clone(estimator)
    seeds = [name for name in estimator.get_params() if name.endswith("random_state")]
    return estimator.set_params(**dict.fromkeys(seeds, 0)).fit(x[:TRAINING_ROWS], y[:TRAINING_ROWS])


def assert_same(actual, expected):
    if isinstance(expected, list):
        assert [row.keys() for row in actual] == [row.keys() for row in expected]
        actual = np.array([[row[key] for key in expected[0]] for row in actual])
        expected = np.array([list(row.values()) for row in expected])
    if expected.dtype.kind != "f":
        np.testing.assert_array_equal(actual, expected, strict=True)
        return
    scale = np.abs(expected[np.isfinite(expected)]).max(initial=0)
    np.testing.assert_allclose(actual, expected, rtol=0, atol=TOLERANCE * scale, strict=True)


class ClassicalMlCheck(unittest.TestCase):
    matched = 0

    @classmethod
    def tearDownClass(cls):
        print(f"{cls.matched} models match ONNX Runtime {onnxruntime.__version__}")

    def setUp(self):
        # Both warn of fits that stop early, and of the exporters' slips.
        onnxruntime.set_default_logger_severity(3)
        self.enterContext(warnings.catch_warnings(action="ignore"))

    def compare(self, model, feeds):
        """`model` must give the same outputs in both for each of `feeds`."""
        content = model.SerializeToString()
        theirs = onnxruntime.InferenceSession(content)
        ours = sluice.InferenceSession(content)
        for feed in feeds:
            for actual, expected in zip(ours.run(None, feed), theirs.run(None, feed), strict=True):
                assert_same(actual, expected)
        type(self).matched += 1

    def compare_rows(self, model, columns):
        """On the rows that it was not fitted to: all of them, and one alone."""
        parts = slice(TRAINING_ROWS, None), slice(-1, None)
        self.compare(model, [{name: x[part] for name, x in columns.items()} for part in parts])

    def check(self, estimator, x, y, **options):
        with self.subTest(estimator, x=x.dtype.name, y=np.unique(y)[:4], **options):
            estimator = fitted(estimator, x, y)
            model = skl2onnx.to_onnx(estimator, x[:1], options=options, target_opset=OPSETS)
            self.compare_rows(model, {"X": x})

    def test_transformers(self):
        for transformer in TRANSFORMERS:
            self.check(transformer, X, QUARTER)

    def test_classifiers(self):
        for i, classifier in enumerate(CLASSIFIERS):
            has_map = hasattr(classifier, "predict_proba") or isinstance(classifier, svm.SVC)
            for k, y in enumerate(LABELS.values()):
                options = {"zipmap": (i + k) % 2 == 0} if has_map else {}
                self.check(classifier, X, y, **options)

    def test_regressors(self):
        for regressor in REGRESSORS:
            self.check(regressor, X, SIGNAL)
        for regressor in linear_model.Ridge(), ensemble.ExtraTreesRegressor(5):
            self.check(regressor, X, np.stack([SIGNAL, X[:, 3]], axis=1))

    def test_float64_and_integer_inputs(self):
        for x in X.astype(np.float64), (X * 3).astype(np.int64):
            for estimator in (
                preprocessing.StandardScaler(),
                decomposition.PCA(3),
                cluster.KMeans(3),
                linear_model.LinearRegression(),
            ):
                self.check(estimator, x, QUARTER)
            # For float64, the exporter writes a ZipMap and a type of result that ONNX forbids.
            for classifier in (
                linear_model.LogisticRegression(),
                naive_bayes.GaussianNB(),
                neural_network.MLPClassifier((8,), max_iter=30),
                ensemble.RandomForestClassifier(9),
            ):
                self.check(classifier, x, QUARTER, zipmap=False)
            for trees in ensemble.RandomForestRegressor(9), ensemble.GradientBoostingRegressor():
                with self.subTest(trees, x=x.dtype.name):
                    model = skl2onnx.to_onnx(fitted(trees, x, SIGNAL), x[:1], target_opset=OPSETS)
                    model.graph.output[0].type.tensor_type.elem_type = onnx.TensorProto.FLOAT
                    self.compare_rows(model, {"X": x})
        self.check(svm.SVC(probability=True), (X * 3).astype(np.int64), QUARTER)
        # Its sums cancel, so that in float32 either engine keeps only three digits.
        process = gaussian_process.GaussianProcessRegressor(alpha=0.1)
        self.check(process, X.astype(np.float64), SIGNAL)

    def test_missing_values(self):
        for estimator in (
            impute.SimpleImputer(strategy="median"),
            impute.KNNImputer(),
            make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler(), svm.SVC()),
            ensemble.HistGradientBoostingClassifier(max_iter=10),
            ensemble.HistGradientBoostingRegressor(max_iter=10),
        ):
            self.check(estimator, GAPPED, QUARTER)

    def test_columns_of_mixed_types(self):
        table = pd.DataFrame(
            {
                "age": GAPPED[:, 0],
                "fare": X[:, 1],
                "town": LABELS["four strings"][::-1].astype(object),
                "deck": QUARTER * 10,
            }
        )
        columns = {name: table[name].to_numpy()[:, None].copy() for name in table}
        columns["town"][-2] = "unseen"
        types = [
            ("age", data_types.FloatTensorType([None, 1])),
            ("fare", data_types.FloatTensorType([None, 1])),
            ("town", data_types.StringTensorType([None, 1])),
            ("deck", data_types.Int64TensorType([None, 1])),
        ]
        numbers = make_pipeline(impute.SimpleImputer(), preprocessing.StandardScaler())
        for encoder in (
            preprocessing.OneHotEncoder(handle_unknown="ignore"),
            preprocessing.OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1),
            preprocessing.TargetEncoder(),
        ):
            steps = compose.make_column_transformer(
                (numbers, ["age", "fare"]), (encoder, ["town"]), (encoder, ["deck"])
            )
            for last in linear_model.LogisticRegression(), ensemble.RandomForestClassifier(9):
                with self.subTest(encoder, last=last):
                    pipeline = fitted(make_pipeline(steps, last), table, LABELS["two strings"])
                    model = skl2onnx.to_onnx(pipeline, initial_types=types, target_opset=OPSETS)
                    self.compare_rows(model, columns)

    def test_dictionaries(self):
        rows = [{f"f{i}": float(v) for i, v in enumerate(row) if v > -0.5} for row in X]
        steps = make_pipeline(feature_extraction.DictVectorizer(), linear_model.Ridge())
        kind = data_types.DictionaryType(
            data_types.StringTensorType([1]), data_types.FloatTensorType([1])
        )
        model = skl2onnx.to_onnx(
            fitted(steps, rows, SIGNAL), initial_types=[("X", kind)], target_opset=OPSETS
        )
        self.compare(model, [{"X": row | {"unseen": 1.0}} for row in rows[-5:]])

    def test_text(self):
        text = feature_extraction.text
        types = [("X", data_types.StringTensorType([None]))]
        for vectorizer, options in (
            (text.CountVectorizer(), {}),
            (text.CountVectorizer(binary=True, lowercase=False), {"separators": [" ", "[.,]"]}),
            (text.TfidfVectorizer(ngram_range=(1, 3)), {}),
            (text.TfidfVectorizer(ngram_range=(2, 2), sublinear_tf=True, norm="l1"), {}),
            (text.TfidfVectorizer(), {"tokenexp": r"[\pL\pN_]{2,}"}),
        ):
            for last in [], [naive_bayes.MultinomialNB()], [linear_model.LogisticRegression()]:
                with self.subTest(vectorizer, last=last):
                    steps = fitted(make_pipeline(vectorizer, *last), TEXTS, LABELS["four strings"])
                    model = skl2onnx.to_onnx(
                        steps,
                        initial_types=types,
                        options={type(vectorizer): TEXT_OPTIONS | options},
                        target_opset=OPSETS,
                    )
                    self.compare_rows(model, {"X": TEXTS})

    def test_characters(self):
        def export(*last):
            steps = fitted(make_pipeline(counter, *last), TEXTS, QUARTER)
            types = [("X", data_types.StringTensorType([None]))]
            options = {type(counter): TEXT_OPTIONS} | {type(x): {"zipmap": False} for x in last}
            return steps, skl2onnx.to_onnx(
                steps, initial_types=types, options=options, target_opset=OPSETS
            )

        counter = feature_extraction.text.CountVectorizer(analyzer="char", ngram_range=(1, 2))
        counts = export()[1]
        self.compare_rows(counts, {"X": TEXTS})
        self.compare_rows(export(linear_model.LogisticRegression())[1], {"X": TEXTS})

        # Log-likelihoods reach 500 here, where one rounding of a float32 exceeds TOLERANCE. So this
        # is not counted as a match, and both engines are judged by scikit-learn's float64.
        steps, model = export(naive_bayes.MultinomialNB())
        feed = {"X": TEXTS[TRAINING_ROWS:]}
        features = onnxruntime.InferenceSession(counts.SerializeToString()).run(None, feed)[0]
        exact = steps[-1].predict_proba(features.astype(np.float64))
        ours, theirs = (
            engine.InferenceSession(model.SerializeToString()).run(None, feed)
            for engine in (sluice, onnxruntime)
        )
        assert_same(ours[0], theirs[0])
        self.assertLessEqual(
            np.abs(ours[1] - exact).max(), np.abs(theirs[1] - exact).max() + TOLERANCE
        )

    def test_hashed_features(self):
        words = np.random.default_rng(1).choice(WORDS, (len(X), 3)).astype(object)
        hasher = fitted(feature_extraction.FeatureHasher(16, input_type="string"), words, QUARTER)
        types = [("X", data_types.StringTensorType([None, 3]))]
        model = skl2onnx.to_onnx(hasher, initial_types=types, target_opset=OPSETS)
        self.compare_rows(model, {"X": words})

    def check_booster(self, convert, estimator, x, y):
        with self.subTest(type(estimator).__name__, y=np.unique(y)[:4], gaps=np.isnan(x).any()):
            types = [("X", booster_types.FloatTensorType([None, x.shape[1]]))]
            self.compare_rows(convert(fitted(estimator, x, y), initial_types=types), {"X": x})

    def test_xgboost(self):
        check = functools.partial(self.check_booster, onnxmltools.convert_xgboost)
        size = {"n_estimators": 20, "n_jobs": 1}
        for x in X, GAPPED:
            check(xgboost.XGBClassifier(**size), x, QUARTER // 2)
            check(xgboost.XGBClassifier(**size), x, QUARTER)
            check(xgboost.XGBRegressor(**size), x, SIGNAL)
            check(xgboost.XGBRegressor(objective="count:poisson", **size), x, QUARTER)
            check(xgboost.XGBRFRegressor(**size), x, SIGNAL)

    def test_lightgbm(self):
        check = functools.partial(self.check_booster, onnxmltools.convert_lightgbm)
        size = {"n_estimators": 20, "n_jobs": 1, "verbose": -1, "min_child_samples": 3}
        for x in X, GAPPED:
            for y in LABELS.values():
                check(lightgbm.LGBMClassifier(**size), x, y)
            check(lightgbm.LGBMRegressor(**size), x, SIGNAL)
            check(lightgbm.LGBMRegressor(objective="poisson", **size), x, QUARTER)
        # A split on a set of categories is exported as a chain of nodes that share a child.
        categories = {"categorical_feature": "0,1", "min_data_per_group": 2, "cat_smooth": 1}
        check(lightgbm.LGBMRegressor(**size, **categories), np.floor(np.abs(X + 3) * 2), SIGNAL)


if __name__ == "__main__":
    unittest.main()
