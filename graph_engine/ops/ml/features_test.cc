// The operators that come before and after a model.
#include <string>
#include <vector>

#include "graph_engine/ir/printer.h"
#include "graph_engine/ops/ml/testing.h"
#include "graph_engine/testing/graphs.h"

namespace sluice::ml {
namespace {

using testing::HasSubstr;

TEST(FeaturesTest, ScalerHasOneScaleOrOneForEachFeature) {
  EXPECT_EQ(Print(Apply("Scaler", "int64[2,2] {1, 2, 3, 4}", "offset=[1.0,2], scale=[0.5,10]")),
            "float32[2,2] {0, 0, 1, 20}");
  EXPECT_EQ(Print(Apply("Scaler", "float64[] {3}", "offset=[1.0], scale=[2.0]")), "float32[] {4}");
  EXPECT_THAT(Print(Apply("Scaler", "float32[1] {1}", "offset=[1.0,2], scale=[0.5,10]")),
              HasSubstr("expected 2 features, found float32[1]"));
  EXPECT_THAT(Print(Apply("Scaler", "float32[1] {1}", "scale=[0.5]")),
              HasSubstr("offset: expected a length of 1, found 0"));
}

TEST(FeaturesTest, ImputerReplacesOneNumber) {
  EXPECT_EQ(Print(Apply("Imputer", "float32[2,2] {nan, 0, 3, nan}",
                        "replaced_value_float=nan, imputed_value_floats=[7.0,8]")),
            "float32[2,2] {7, 0, 3, 8}");
  EXPECT_EQ(Print(Apply("Imputer", "int32[3] {0, 1, 0}", "imputed_value_int64s=[5]")),
            "int32[3] {5, 1, 5}");
  EXPECT_THAT(Print(Apply("Imputer", "float32[1] {0}", "imputed_value_int64s=[5]")),
              HasSubstr("expected imputed_value_floats for float32"));
}

TEST(FeaturesTest, NormalizerLeavesARowOfZeros) {
  const std::string_view x = "int32[2,2] {3, -4, 0, 0}";
  EXPECT_THAT(Apply("Normalizer", x, ""), GivesAbout(Numbers{1, -4 / 3., 0, 0}));
  EXPECT_THAT(Apply("Normalizer", x, R"(norm="L1")"), GivesAbout(Numbers{3 / 7., -4 / 7., 0, 0}));
  EXPECT_THAT(Apply("Normalizer", x, R"(norm="L2")"), GivesAbout(Numbers{0.6, -0.8, 0, 0}));
}

TEST(FeaturesTest, BinarizerRefusesNan) {
  EXPECT_EQ(Print(Apply("Binarizer", "int64[2] {1, 2}", "threshold=1.0")), "int64[2] {0, 1}");
  EXPECT_THAT(Print(Apply("Binarizer", "float32[1] {nan}", "")), HasSubstr("found NaN"));
}

TEST(FeaturesTest, ArrayFeatureExtractorPicksFromTheLastAxis) {
  const std::string node = R"( y = "ai.onnx.ml::ArrayFeatureExtractor"(x, i))";
  EXPECT_EQ(Print(R"(x = string[2] {"a", "b"} i = int64[3,1] {1, 1, 0})" + node),
            R"(string[1,3] {"b", "b", "a"})");
  EXPECT_EQ(Infer("x: float32[n,3,f], i: int64[k,2]", node), "float32[n,3,2*k]");
  EXPECT_THAT(Print("x = float32[1,0] {} i = int64[] {0}" + node),
              HasSubstr("Y: expected a number in [0, 0), found 0"));
}

TEST(FeaturesTest, FeatureVectorizerCutsAndPads) {
  const std::string node = R"( y = "ai.onnx.ml::FeatureVectorizer"(a, b) {inputdimensions=[1,2]})";
  EXPECT_EQ(Print("a = int64[2,2] {1, 2, 3, 4} b = float32[2,1] {5, 6}" + node),
            "float32[2,3] {1, 5, 0, 3, 6, 0}");
  EXPECT_THAT(Infer("a: float32[2,1], b: float32[3,2]", node), HasSubstr("expected 2 rows"));
  EXPECT_THAT(Infer("a: float32[2,1], b: string[2,2]", node), HasSubstr("expected numbers"));
}

TEST(EncodersTest, LabelEncoderMapsAnyTypeToAnyOther) {
  EXPECT_EQ(Print(Apply("LabelEncoder", "float32[4] {1, nan, -0, 3}",
                        "keys_floats=[1.0,1,nan,0], values_int64s=[1,2,3,4]")),
            "int64[4] {1, 3, 4, -1}");
  EXPECT_EQ(Print(Apply("LabelEncoder", "int64[2] {9007199254740993, 9007199254740992}",
                        R"(keys_int64s=[9007199254740993], values_strings=["a"])")),
            R"(string[2] {"a", "_Unused"})");
  EXPECT_THAT(Print(Apply("LabelEncoder", "int64[] {1}", "keys_floats=[1.0], values_int64s=[1]")),
              HasSubstr("expected float32 like the keys, found int64"));
  EXPECT_THAT(Print(Apply("LabelEncoder", "int64[] {1}", "keys_int64s=[1,2], values_int64s=[1]")),
              HasSubstr("values: expected a length of 2, found 1"));
  EXPECT_THAT(Print(Apply("LabelEncoder", "int64[] {1}",
                          "keys_int64s=[1], values_int64s=[1], default_tensor=int8[1] {0}")),
              HasSubstr("default_tensor: expected int64[1], found int8[1]"));
}

TEST(EncodersTest, TheOlderEncodersGoEitherWay) {
  const std::string_view classes = R"(classes_strings=["a","b"], default_int64=9)";
  EXPECT_EQ(Print(Apply("LabelEncoder", R"(string[2] {"b", ""})", classes)), "int64[2] {1, 9}");
  EXPECT_EQ(Print(Apply("LabelEncoder", "int64[1] {0}", classes)), R"(string[1] {"a"})");
  const std::string_view pairs = R"(cats_strings=["a","b"], cats_int64s=[4,4], default_string="?")";
  EXPECT_EQ(Print(Apply("CategoryMapper", R"(string[2] {"a", "c"})", pairs)), "int64[2] {4, -1}");
  EXPECT_EQ(Print(Apply("CategoryMapper", "int64[2] {4, 5}", pairs)), R"(string[2] {"b", "?"})");
}

TEST(EncodersTest, OneHotEncoderAddsAnAxis) {
  EXPECT_EQ(Print(Apply("OneHotEncoder", "float32[3] {2.5, nan, 0}", "cats_int64s=[0,2]")),
            "float32[3,2] {0, 1, 0, 0, 1, 0}");
  EXPECT_THAT(Print(Apply("OneHotEncoder", R"(string[] {"c"})", R"(cats_strings=["a"], zeros=0)")),
              HasSubstr("expected a known category, found 'c'"));
  EXPECT_THAT(Print(Apply("OneHotEncoder", "int64[] {0}", R"(cats_strings=["a"])")),
              HasSubstr("expected strings to look up, found int64"));
}

TEST(MapsTest, ZipMapGivesAMapForEachRow) {
  EXPECT_EQ(Print(Apply("ZipMap", "float32[2,1] {1, 2}", R"(classlabels_strings=["a"])")),
            R"(sequence<map<string,float32>>[2] {map<string,float32>[2] {string[1] {"a"}, )"
            R"(float32[1] {1}}, map<string,float32>[2] {string[1] {"a"}, float32[1] {2}}})");
  EXPECT_EQ(Print(Apply("ZipMap", "float32[0,1] {}", "classlabels_int64s=[1]")),
            "sequence<map<int64,float32>>[0] {}");
  EXPECT_THAT(Print(Apply("ZipMap", "float32[1] {1}", "classlabels_int64s=[1,2]")),
              HasSubstr("expected 2 features"));
}

// The result of `node` for an input with int64 keys, or the error.
std::string OfMap(std::initializer_list<int64_t> keys, const Tensor& values,
                  std::string_view node) {
  const DType dtype = ContainerOf(Container::kIntMap, values.dtype());
  const Tensor map = *Tensor::FromItems(dtype, {Tensor::From(values.shape(), keys), values});
  const absl::StatusOr<Model> model =
      TestModel(GraphText(absl::StrCat("x: \"", dtype, "\"[2]"), absl::StrCat("y = ", node)));
  const absl::StatusOr<std::vector<Tensor>> results =
      model.ok() ? RunOnce(*model, {&map, 1}) : model.status();
  return results.ok() ? PrintTensor(results->front()) : std::string(results.status().message());
}

TEST(MapsTest, DictVectorizerFollowsItsVocabulary) {
  const Tensor values = Tensor::From<double>({2}, {0.5, 3});
  EXPECT_EQ(OfMap({7, 1}, values, R"("ai.onnx.ml::DictVectorizer"(x) {int64_vocabulary=[2,7,7]})"),
            "float64[1,3] {0, 0.5, 0.5}");
  EXPECT_THAT(OfMap({7, 1}, values, R"("ai.onnx.ml::DictVectorizer"(x) {string_vocabulary=["a"]})"),
              HasSubstr("expected string keys like the vocabulary"));
}

TEST(MapsTest, CastMapOrdersValuesByKey) {
  const std::string cast = R"("ai.onnx.ml::CastMap"(x) )";
  const std::string sparse = cast + R"({map_form="SPARSE", max_map=3, cast_to="TO_STRING"})";
  const Tensor floats = Tensor::From<float>({2}, {0.5, 3});
  const Tensor texts = *Tensor::FromStrings({2}, {"9007199254740993", "-2.5"});
  EXPECT_EQ(OfMap({7, 1}, floats, cast), "float32[1,2] {3, 0.5}");
  EXPECT_EQ(OfMap({7, 1}, floats, sparse), R"(string[1,3] {"0.f", "3.000000", "0.f"})");
  EXPECT_EQ(OfMap({7, 1}, texts, cast + R"({cast_to="TO_INT64"})"),
            "int64[1,2] {-2, 9007199254740993}");
  EXPECT_THAT(OfMap({7, -1}, floats, sparse), HasSubstr("expected keys from 0, found -1"));
  EXPECT_THAT(OfMap({0}, *Tensor::FromStrings({1}, {"one"}), cast),
              HasSubstr("expected a number, found 'one'"));
}

}  // namespace
}  // namespace sluice::ml
