// Most cases have 2 items, 3 queries, and 2 heads of size 4.
#include <string>

#include "absl/strings/str_replace.h"
#include "graph_engine/ops/microsoft/testing.h"

namespace sluice {
namespace {

using absl::StrCat;

constexpr std::string_view kQkv = "q: float32[2,3,8], k: float32[2,3,8], v: float32[2,3,8]";
constexpr std::string_view kPast = "pk = float32[2,2,1,4] {...} pv = float32[2,2,1,4] {...} ";
// For one past key and three new ones.
constexpr std::string_view kCausal = "m = float32[3,4] {0,0,-99,-99, 0,0,0,-99, 0,0,0,0} ";

// Defines NAME4 as [batch, heads, rows, 4], after the rows of `past` if there is one.
std::string Heads(std::string_view name, std::string_view past = "") {
  return absl::StrReplaceAll(
      StrCat("$_shape = int64[4] {0, 0, -1, 4} $_split = Reshape($, $_shape) ",
             "$_new = Transpose($_split) {perm=[0,2,1,3]} $4 = Concat(", past,
             past.empty() ? "" : ", ", "$_new) {axis=2} "),
      {{"$", name}});
}

// y from q4, k4 and v4. `weights` makes p from the scaled scores, s.
std::string Attend(std::string_view weights = "masked = Add(s, m) p = Softmax(masked)") {
  return StrCat("kt = Transpose(k4) {perm=[0,1,3,2]} qk = MatMul(q4, kt) half = float32[] {0.5} ",
                "s = Mul(qk, half) ", weights, " o = MatMul(p, v4) ",
                "ot = Transpose(o) {perm=[0,2,1,3]} merged = int64[3] {0, 0, -1} ",
                "y = Reshape(ot, merged)");
}

const std::string& WithPast() {
  static const auto& text = *new std::string(Heads("q") + Heads("k", "pk") + Heads("v", "pv"));
  return text;
}

TEST(AttentionTest, TakesEveryKindOfMask) {
  const std::string_view masks[][2] = {
      {"int32[2] {3, 1}", "float32[2,1,1,3] {0,0,0, 0,-2,-2}"},
      {"int32[4] {3, 2, 1, 0}", "float32[2,1,1,3] {-2,0,0, 0,0,-2}"},
      {"int32[8] {2, 99, 0, 3, 6, 0, 3, 6}", "float32[2,1,1,3] {0,0,-2, 0,0,0}"},
      {"int32[2,3] {1,0,1, 0,1,1}", "float32[2,1,1,3] {0,-2,0, -2,0,0}"},
      {"int32[2,3,3] {1,0,0,1,1,0,1,1,1, 0,1,1,1,1,1,1,0,1}",
       "float32[2,1,3,3] {0,-2,-2,0,0,-2,0,0,0, -2,0,0,0,0,0,0,-2,0}"},
      {"int32[1,1] {0}", "float32[] {0}"},
  };
  for (const auto& [mask, added] : masks) {
    ExpectSame("x: float32[2,3,5]",
               StrCat("w = float32[5,32] {...} b = float32[32] {...} mask = ", mask),
               "y = ms.Attention(x, w, b, mask) "
               "{num_heads=2, qkv_hidden_sizes=[8,8,16], mask_filter_value=-2.0}",
               StrCat("xw = MatMul(x, w) all = Add(xw, b) sizes = int64[3] {8, 8, 16} ",
                      "q, k, v = Split(all, sizes) {axis=2} wide = int64[4] {0, 0, 2, 8} ",
                      "vs = Reshape(v, wide) v4 = Transpose(vs) {perm=[0,2,1,3]} m = ", added, " ",
                      Heads("q"), Heads("k"), Attend()));
  }
}

TEST(AttentionTest, ExtendsItsPast) {
  const std::string setup = StrCat(kPast, kCausal, R"(
    b = float32[24] {...} bias = float32[1,2,3,4] {...} zero = int64[1] {0}
    k5 = Unsqueeze(pk, zero) v5 = Unsqueeze(pv, zero) past = Concat(k5, v5) {axis=0})");
  const std::string plain =
      StrCat("xw = MatMul(x, w) all = Add(xw, b) q, k, v = Split(all) {axis=2, num_outputs=3} ",
             WithPast());
  const std::string node =
      " = ms.Attention(x, w, b, _, past, bias) {num_heads=2, unidirectional=1}";
  const std::string_view inputs = "x: float32[2,3,5], w: float32[5,24]";
  ExpectSame(inputs, setup, "y" + node, plain + Attend("both = Sum(s, bias, m) p = Softmax(both)"));
  ExpectSame(inputs, setup, "out, y" + node,
             plain + "a = Unsqueeze(k4, zero) c = Unsqueeze(v4, zero) y = Concat(a, c) {axis=0}");
}

TEST(AttentionTest, TheQuantizedFormIsThatOfItsNumbers) {
  ExpectSame("x: float32[2,3,5]", R"(
    s = float32[] {0.01} z = uint8[] {120} xq = QuantizeLinear(x, s, z) ws = float32[24] {...}
    w = float32[5,24] {...} wq = QuantizeLinear(w, ws) {output_dtype=3} b = float32[24] {...}
    mask = int32[2] {3, 2})",
             "y = ms.QAttention(xq, wq, b, s, ws, mask, z) {num_heads=2}",
             "xf = DequantizeLinear(xq, s, z) wf = DequantizeLinear(wq, ws) "
             "y = ms.Attention(xf, wf, b, mask) {num_heads=2}");
}

TEST(MultiHeadAttentionTest, AddsItsBiasAndExtendsItsPast) {
  const std::string_view inputs = "a: float32[2,3,8], c: float32[2,3,8], d: float32[2,3,8]";
  const std::string setup = StrCat(kPast, kCausal, "b = float32[24] {...}");
  const std::string plain =
      "bq, bk, bv = Split(b) {num_outputs=3} q = Add(a, bq) k = Add(c, bk) v = Add(d, bv) " +
      WithPast();
  const std::string node =
      " = ms.MultiHeadAttention(a, c, d, b, _, _, pk, pv) {num_heads=2, unidirectional=1}";
  ExpectSame(inputs, setup, "y" + node, plain + Attend());
  ExpectSame(inputs, setup, "out, keys, y" + node, plain + "y = Identity(v4)");
}

TEST(MultiHeadAttentionTest, TakesKeysThatAreInHeadsAlready) {
  ExpectSame("q: float32[2,50,8], k4: float32[2,2,16,4], v4: float32[2,2,16,4]", "",
             "y = ms.MultiHeadAttention(q, k4, v4) {num_heads=2}",
             Heads("q") + Attend("p = Softmax(s)"));
}

TEST(GroupQueryAttentionTest, SharesKeysAmongHeadsWithinAWindow) {
  const std::string_view inputs = "q: float32[2,3,8], k: float32[2,3,4], v: float32[2,3,4]";
  const std::string setup =
      "pk = float32[2,1,1,4] {...} pv = float32[2,1,1,4] {...} last = int32[2] {3, 3} "
      "total = int32[] {4} m = float32[3,4] {0,0,-99,-99, -99,0,0,-99, -99,-99,0,0}";
  const std::string attributes = "{num_heads=2, kv_num_heads=1, local_window_size=2, softcap=0.5}";
  const std::string plain = WithPast() + Attend(
                                             "x = Div(s, half) t = Tanh(x) capped = Mul(t, half) "
                                             "masked = Add(capped, m) p = Softmax(masked)");
  ExpectSame(inputs, setup,
             "y, a, b = ms.GroupQueryAttention(q, k, v, pk, pv, last, total) " + attributes, plain);
  ExpectSame(inputs, setup,
             "all = Concat(q, k, v) {axis=2} "
             "y, a, b = ms.GroupQueryAttention(all, _, _, pk, pv, last, total) " +
                 attributes,
             plain);
}

TEST(GroupQueryAttentionTest, TurnsNewRowsAndLeavesWeightToTheSink) {
  ExpectSame("a: float32[2,3,8], c: float32[2,3,8], v: float32[2,3,8]",
             StrCat(kPast, kCausal, "cos = float32[4,2] {...} sin = float32[4,2] {...} "),
             "last = int32[2] {3, 3} total = int32[] {4} sinks = float32[2] {0, 0} "
             "y, b, d = ms.GroupQueryAttention(a, c, v, pk, pv, last, total, cos, sin, _, _, sinks)"
             "{num_heads=2, kv_num_heads=2, do_rotary=1}",
             "at = int64[1] {1} q = ms.RotaryEmbedding(a, at, cos, sin) "
             "k = ms.RotaryEmbedding(c, at, cos, sin) " +
                 WithPast() +
                 Attend("masked = Add(s, m) e = Exp(masked) axes = int64[1] {3} "
                        "sum = ReduceSum(e, axes) one = float32[] {1} more = Add(sum, one) "
                        "p = Div(e, more)"));
}

TEST(GroupQueryAttentionTest, EachItemHasItsOwnLengthOfTheCache) {
  const std::string setup =
      "q = float32[2,1,1] {0, 0} v = float32[2,1,1] {7, 9} past = float32[2,1,3,1] {1,4,5, 2,3,6} "
      "last = int32[2] {2, 0} total = int32[] {3} ";
  const std::string node =
      " = ms.GroupQueryAttention(q, q, v, past, past, last, total) {num_heads=1, kv_num_heads=1}";
  ExpectSame("", setup, "y, a, b" + node, "y = float32[2,1,1] {4, 9}");
  ExpectSame("", setup, "a, b, y" + node, "y = float32[2,1,3,1] {1,4,7, 9,0,0}");
}

TEST(GroupQueryAttentionTest, AFirstRunCountsOnFromTheFirstPosition) {
  ExpectSame(kQkv, "cos = float32[5,2] {...} sin = float32[5,2] {...}",
             "last = int32[2] {2, 2} total = int32[] {3} at = int64[2,3] {2, 0, 0, 1, 1, 1} "
             "a, y, b = ms.GroupQueryAttention(q, k, v, _, _, last, total, cos, sin, at) "
             "{num_heads=2, kv_num_heads=2, do_rotary=1}",
             Heads("k") + "at = int64[1] {2} y = ms.RotaryEmbedding(k4, at, cos, sin)");
}

TEST(RotaryEmbeddingTest, TurnsHalvesOrNeighbours) {
  const std::string_view setup =
      "x = float32[1,2,6] {1,2,3,4,5,6, 1,2,3,4,5,6} at = int64[1,2] {1, 0} "
      "cos = float32[2,2] {1, 1, 0, 2} sin = float32[2,2] {0, 0, 1, 0}";
  const std::string node = "y = ms.RotaryEmbedding(x, at, cos, sin) {num_heads=1, ";
  ExpectSame("", setup, node + "rotary_embedding_dim=4}",
             "y = float32[1,2,6] {-3,4,1,8,5,6, 1,2,3,4,5,6}");
  ExpectSame("", setup, node + "rotary_embedding_dim=4, interleaved=1}",
             "y = float32[1,2,6] {-2,1,6,8,5,6, 1,2,3,4,5,6}");
}

TEST(OnnxAttentionTest, AQueryThatSeesNoKeyGivesZeros) {
  ExpectSame("", "q = float32[1,1,2,1] {1, 2} v = float32[1,1,2,1] {3, 5}",
             "m = bool[2,2] {0, 0, 0, 1} y = Attention(q, q, v, m)", "y = float32[1,1,2,1] {0, 5}");
  ExpectSame("", "q = float32[1,1,2,1] {1, 2} none = float32[1,1,0,1] {}",
             "y = Attention(q, none, none)", "y = float32[1,1,2,1] {0, 0}");
}

TEST(AttentionInferenceTest, FreeSizesPassThrough) {
  EXPECT_EQ(Infer("x: float32[n,s,5], w: float32[5,24], past: float32[2,n,2,p,4]",
                  WithDomain("o, y = ms.Attention(x, w, _, _, past) {num_heads=2}")),
            "float32[2,n,2,s+p,4]");
  EXPECT_EQ(Infer("q: float32[n,s,8], k: float32[n,t,8], v: float32[n,t,6]",
                  WithDomain("y = ms.MultiHeadAttention(q, k, v) {num_heads=2}")),
            "float32[n,s,6]");
}

TEST(AttentionInferenceTest, BadOrUnsupportedOperandsAreRefused) {
  const std::string tables = "t = float32[4,2] {...} ";
  const std::string group = " {num_heads=2, kv_num_heads=2}";
  const auto lengths = [](std::string_view last, int total) {
    return StrCat(kPast, "last = int32[2] ", last, " total = int32[] {", total, "} y, a, b = ");
  };
  const std::pair<std::string, const char*> cases[] = {
      {"w = float32[8,25] {...} y = ms.Attention(q, w) {num_heads=2}", "expected shape [8,24]"},
      {"w = float32[8,24] {...} y = ms.Attention(q, w) {num_heads=3}", "among 3 heads"},
      {"w = float32[8,24] {...} y = ms.Attention(q, w) {num_heads=2, do_rotary=1}", "'do_rotary'"},
      {"y = ms.MultiHeadAttention(q, k, v) {num_heads=0}", "num_heads: expected 1"},
      {"y = ms.MultiHeadAttention(q) {num_heads=2}", "packed QKV"},
      {"m = int32[3] {1, 1, 1} y = ms.MultiHeadAttention(q, k, v, _, m) {num_heads=2}", "the mask"},
      {"m = float32[3,4] {...} y = ms.MultiHeadAttention(q, k, v, _, _, m) {num_heads=2}",
       "attention_bias"},
      {StrCat(kPast, "y = ms.MultiHeadAttention(q, k, v, _, _, _, pk) {num_heads=2}"), "both"},
      {"w = float32[2,4,8] {...} y = ms.MultiHeadAttention(q, k, w) {num_heads=2}", "together"},
      {"y = Attention(q, k, v)", "among 0 heads"},
      {"m = float32[3,4] {...} y = Attention(q, k, v, m) {q_num_heads=2, kv_num_heads=2}",
       "attn_mask"},
      {lengths("{3, 4}", 5) + "ms.GroupQueryAttention(q, k, v, pk, pv, last, total)" + group,
       "seqlens_k: expected 2 to 3, found 4"},
      {lengths("{1, 3}", 4) + "ms.GroupQueryAttention(q, k, v, pk, pv, last, total)" + group,
       "seqlens_k: expected 2 to 3, found 1"},
      {lengths("{1, 1}", 2) + "ms.GroupQueryAttention(q, k, v, pk, pv, last, total)" + group,
       "total_sequence_length: expected 3 or more"},
      {lengths("{3, 3}", 4) +
           "ms.GroupQueryAttention(q, k, v, pk, pv, last, total, _, _, _, _, _, q)" + group,
       "'k_scale'"},
      {tables + "at = int64[1] {2} y = ms.RotaryEmbedding(q, at, t, t)", "0 to 3, found 4"},
      {tables + "at = int64[1,3] {0, -1, 2} y = RotaryEmbedding(q, t, t, at)", "found -1"},
      {tables + "at = int64[1] {0} y = ms.RotaryEmbedding(q, at, t, t) {num_heads=4}", "at most 1"},
  };
  for (const auto& [body, message] : cases) ExpectRefused(kQkv, body, message);
}

}  // namespace
}  // namespace sluice
