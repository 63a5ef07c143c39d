// What ONNX's own cases leave out.
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "graph_engine/ops/text/unicode.h"
#include "graph_engine/testing/operators.h"
#include "runtime/testing/test.h"

namespace sluice::text {
namespace {

using testing::HasSubstr;

TEST(UnicodeTest, ChangesCaseACharacterAtATime) {
  EXPECT_EQ(ToCase(Case::kLower, AlphabetOf(""), "AÉßİıΣǅЖȺ𐐀猫"), "aéßiıσǆжⱥ𐐨猫");
  EXPECT_EQ(ToCase(Case::kUpper, AlphabetOf("en_US.UTF-8"), "aéßıςǅжⱥ𐐨猫"), "AÉßIΣǄЖȺ𐐀猫");
  EXPECT_EQ(ToCase(Case::kUpper, AlphabetOf("C"), "aé"), "Aé");
  EXPECT_EQ(ToCase(Case::kUpper, AlphabetOf("tr_TR"), "iıI"), "İII");
  EXPECT_EQ(ToCase(Case::kLower, AlphabetOf("az"), "Iİi"), "ıii");
}

TEST(StringNormalizerTest, KeepsTheShapeUnlessItHasStopWords) {
  EXPECT_EQ(Infer("x: string[1,n]", "y = StringNormalizer(x)"), "string[1,n]");
  EXPECT_THAT(Infer("x: string[2,n]", "y = StringNormalizer(x)"),
              HasSubstr("expected shape [1,n]"));
  EXPECT_EQ(Print(R"(x = string[2] {"ÉTÉ", "Ete"} y = StringNormalizer(x) {stopwords=["éTé"]})"),
            R"(string[1] {"Ete"})");
}

TEST(StringNormalizerTest, RefusesWhatIsNotUtf8) {
  EXPECT_THAT(Print(R"(x = string[2] {"", "a\xff"} y = StringNormalizer(x))"),
              HasSubstr(R"(string 1: expected UTF-8, found 'a\xff')"));
  EXPECT_THAT(Infer("x: string[n]", R"(y = StringNormalizer(x) {stopwords=["\xf0"]})"),
              HasSubstr("stopwords: string 0: expected UTF-8"));
}

TEST(StringConcatTest, BroadcastsBothOperands) {
  EXPECT_EQ(Print(R"(a = string[2,1] {"a", ""} b = string[2] {"x", "y"} y = StringConcat(a, b))"),
            R"(string[2,2] {"ax", "ay", "x", "y"})");
}

TEST(RegexFullMatchTest, NeedsTheWholeStringAndAGoodPattern) {
  EXPECT_EQ(Print(R"(x = string[3] {"ab", "abc", ""} y = RegexFullMatch(x) {pattern="a|ab|"})"),
            "bool[3] {1, 0, 1}");
  EXPECT_THAT(Infer("x: string[n]", R"(y = RegexFullMatch(x) {pattern="(a"})"),
              HasSubstr("pattern: expected RE2 syntax, found missing )"));
}

TEST(StringSplitTest, PadsShortRows) {
  EXPECT_EQ(Print(R"(x = string[2] {" a\tb  c ", " "} y, n = StringSplit(x) {maxsplit=1})"),
            R"(string[2,2] {"a", "b  c", "", ""})");
  EXPECT_EQ(Print(R"(x = string[2] {"a::b::", ""} s, y = StringSplit(x) {delimiter="::"})"),
            "int64[2] {3, 0}");
  EXPECT_EQ(Print(R"(x = string[] {"a,b"} y, n = StringSplit(x) {delimiter=",", maxsplit=0})"),
            R"(string[1] {"a,b"})");
}

std::string Tokenize(std::string_view x, std::string_view attributes) {
  return Print(absl::StrCat("x = ", x, R"( y = "com.microsoft::Tokenizer"(x) {pad_value="#", )",
                            attributes, "}"));
}

TEST(TokenizerTest, FindsMatchesOrWhatLiesBetweenThem) {
  const std::string_view x = R"(string[2] {"ab;c de", "fg"})";
  EXPECT_EQ(Tokenize(x, R"(mark=0, mincharnum=2, tokenexp="[a-z]|[a-z]*")"),
            R"(string[2,2] {"ab", "de", "fg", "#"})");
  EXPECT_EQ(Tokenize(x, R"(mark=0, mincharnum=1, separators=[" ", ";"])"),
            R"(string[2,3] {"ab", "c", "de", "fg", "#", "#"})");
  EXPECT_EQ(Tokenize(x, R"(mark=1, mincharnum=1, separators=["z*"])"), "string[2,0] {}");
  EXPECT_THAT(Tokenize(x, "mark=0, mincharnum=1"), HasSubstr("expected separators or tokenexp"));
  EXPECT_THAT(Tokenize(x, R"(mark=0, mincharnum=0, tokenexp="a*")"), HasSubstr("at least 1"));
}

TEST(TokenizerTest, SplitsCharactersAndMarksBothEnds) {
  EXPECT_EQ(Tokenize(R"(string[1,2] {"é猫", ""})", R"(mark=1, mincharnum=1, tokenexp=".")"),
            Print(R"(y = string[1,2,4] {"\x02", "é", "猫", "\x03", "\x02", "\x03", "#", "#"})"));
  EXPECT_THAT(Tokenize(R"(string[1] {"\xe7"})", R"(mark=0, mincharnum=1, separators=[""])"),
              HasSubstr("expected UTF-8"));
}

TEST(MurmurHash3Test, GivesOnnxRuntimesHashes) {
  const std::string node = R"( y = "com.microsoft::MurmurHash3"(x))";
  EXPECT_EQ(Print(R"(x = string[2] {"hello", ""})" + node), "uint32[2] {613153351, 0}");
  EXPECT_EQ(Print("x = int64[] {3}" + node), "uint32[] {2738575283}");
  EXPECT_EQ(Print("x = int32[1] {3}" + node + " {seed=42, positive=0}"), "int32[1] {-1823081949}");
}

constexpr std::string_view kTfIdf = R"(
    x = string[5] {"a", "a", "b", "a", "b"}
    y = TfIdfVectorizer(x) {mode="TF", min_gram_length=1, max_gram_length=2, max_skip_count=1,
        ngram_counts=[0,2], pool_strings=["a","b","a","b"], ngram_indexes=[2,0,1],
        weights=[10.0,100,1000]})";

std::string TfIdfWith(std::string_view before, std::string_view after) {
  return Print(absl::StrReplaceAll(kTfIdf, {{before, after}}));
}

TEST(TfIdfVectorizerTest, WeighsEachNGram) {
  EXPECT_EQ(Print(kTfIdf), "float32[3] {2, 3, 3}");
  EXPECT_EQ(TfIdfWith("\"TF\"", "\"IDF\""), "float32[3] {100, 1000, 10}");
  EXPECT_EQ(TfIdfWith("\"TF\"", "\"TFIDF\""), "float32[3] {200, 3000, 30}");
  EXPECT_EQ(TfIdfWith("skip_count=1", "skip_count=9223372036854775807"), "float32[3] {2, 5, 3}");
  EXPECT_EQ(TfIdfWith(R"([5] {"a", "a", "b", "a", "b"})", "[1,0] {}"), "float32[1,3] {0, 0, 0}");
}

TEST(TfIdfVectorizerTest, RefusesABadPool) {
  EXPECT_THAT(TfIdfWith("[0,2]", "[0,3]"), HasSubstr("expected whole 2-grams in a pool of 4"));
  EXPECT_THAT(TfIdfWith("[0,2]", "[0,5]"), HasSubstr("found [0, 5)"));
  EXPECT_THAT(TfIdfWith("[2,0,1]", "[2,0]"), HasSubstr("ngram_indexes: expected a length of 3"));
  EXPECT_THAT(TfIdfWith("[2,0,1]", "[2,0,-1]"), HasSubstr("found -1"));
  EXPECT_THAT(TfIdfWith(",1000]", "]"), HasSubstr("weights: expected a length of 3"));
  EXPECT_THAT(TfIdfWith(R"(["a","b",)", R"(["a","a",)"), HasSubstr("repeats the 1-gram at 1"));
  EXPECT_THAT(TfIdfWith("min_gram_length=1", "min_gram_length=0"), HasSubstr("found 0, 2 and 1"));
}

}  // namespace
}  // namespace sluice::text
