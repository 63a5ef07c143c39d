"""The quantised and com.microsoft operators give what ONNX Runtime gives."""

import itertools
import unittest

import ml_dtypes
import numpy as np
from onnx import helper, numpy_helper

from tests.interop.plain_peer import onnx_runtime
from tools.python_package.built import sluice

BYTE_TYPES = (np.uint8, np.int8)


def one_node(op, inputs, outputs, attributes, *, weights):
    """A model and its feeds. Inputs after the first are weights, or else have free sizes too."""
    domain, _, name = op.rpartition("::")
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    given = {n: np.asarray(x) for n, x in zip(names, inputs, strict=True) if n}
    feeds = {"x0": given["x0"]} if weights else given
    results = [f"y{i}" if i in outputs else "" for i in range(max(outputs) + 1)]
    graph = helper.make_graph(
        [helper.make_node(name, names, results, domain=domain, **attributes)],
        name,
        [
            helper.make_tensor_value_info(
                n,
                helper.np_dtype_to_tensor_dtype(x.dtype),
                x.shape if weights else [f"{n}_{axis}" for axis in range(x.ndim)],
            )
            for n, x in feeds.items()
        ],
        [helper.make_empty_tensor_value_info(n) for n in results if n],
        [numpy_helper.from_array(x, n) for n, x in given.items() if n not in feeds],
    )
    opsets = [helper.make_opsetid("", 24), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, opset_imports=opsets, ir_version=11).SerializeToString(), feeds


def exactly(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)


def closely(actual, expected):
    np.testing.assert_allclose(actual, expected, rtol=1e-4, atol=1e-5, strict=True)


def but_for_ties(actual, expected):
    """Integers that are rounded from floats, whose last bits may put a few on the other side."""
    np.testing.assert_allclose(actual, expected, rtol=0, atol=1, strict=True)
    np.testing.assert_array_less(np.mean(actual != expected), 0.01)


class NodeCheck(unittest.TestCase):
    def setUp(self):
        self.random = np.random.default_rng(1)

    def floats(self, *shape):
        return self.random.uniform(-1, 1, shape).astype(np.float32)

    def scales(self, *shape, around=0.01):
        return np.asarray(self.random.uniform(around / 2, around * 2, shape), np.float32)

    def integers(self, dtype, *shape):
        limits = ml_dtypes.iinfo(dtype)
        return np.asarray(self.random.integers(limits.min, limits.max + 1, shape)).astype(dtype)

    def quantized(self, dtype, *shape, count=()):
        """Integers, their scales and their zero points."""
        return [self.integers(dtype, *shape), self.scales(*count), self.integers(dtype, *count)]

    def result(self, dtype, scale):
        return [np.float32(scale), dtype(np.iinfo(dtype).min + 120)]

    def check(self, op, inputs, outputs=(0,), agree=closely, *, same_bits=True, **attributes):
        shapes = [None if x is None else f"{x.dtype}{list(x.shape)}" for x in inputs]
        with self.subTest(op, inputs=shapes, **attributes):
            model, feeds = one_node(op, inputs, outputs, attributes, weights=True)
            expected = onnx_runtime(model).run(None, feeds)
            packed = sluice.InferenceSession(model, threads=1).run(None, feeds)
            model, feeds = one_node(op, inputs, outputs, attributes, weights=False)
            unpacked = sluice.InferenceSession(model, threads=3).run(None, feeds)
            for first, second, wanted in zip(packed, unpacked, expected, strict=True):
                agree(first, wanted)
                (exactly if same_bits else agree)(second, first)

    def contrib(self, op, *arguments, **attributes):
        self.check(f"com.microsoft::{op}", *arguments, **attributes)


class QuantizedCheck(NodeCheck):
    def test_quantize_and_dequantize(self):
        forms = [((), {}), ((40,), {"axis": 1}), ((33,), {"axis": -1})]
        blocked = [((3, 3, 33), {"block_size": 16}), ((3, 40, 5), {"axis": 2, "block_size": 8})]
        for dtype, (count, form) in itertools.product(
            (*BYTE_TYPES, np.int16, np.uint16), forms + blocked
        ):
            q, *parameters = self.quantized(dtype, 3, 40, 33, count=count)
            for domain in ("",) if "block_size" in form else ("", "com.microsoft::"):
                x = self.floats(*q.shape)
                self.check(f"{domain}QuantizeLinear", [x, *parameters], agree=exactly, **form)
                self.check(f"{domain}DequantizeLinear", [q, *parameters], agree=exactly, **form)

    def test_dynamic_quantize(self):
        x = self.floats(70, 1001)
        for numbers in x, x + 3, x - 3, x * 0, x * 1e-3 + 1e-4, np.round(x * 255) / 2:
            self.check("DynamicQuantizeLinear", [numbers], (0, 1, 2), exactly)

    def test_matrix_products(self):
        for left, right, count in itertools.product(BYTE_TYPES, BYTE_TYPES, ((), (70,))):
            a, a_scale, a_zero = self.quantized(left, 2, 29, 131)
            b, b_scale, b_zero = self.quantized(right, 131, 70, count=count)
            x, bias = self.floats(*a.shape), self.floats(70)
            self.contrib("DynamicQuantizeMatMul", [x, b, b_scale, b_zero, bias])
            if (left, right) == (np.int8, np.uint8):
                continue  # ONNX Runtime lacks these.
            self.check("MatMulInteger", [a, b, a_zero, b_zero], agree=exactly)
            self.check("MatMulInteger", [a, self.integers(right, 3, 1, 131, 5)], agree=exactly)
            self.contrib("MatMulIntegerToFloat", [a, b, a_scale, b_scale, a_zero, b_zero, bias])
            operands = [a, a_scale, a_zero, b, b_scale, b_zero]
            self.check("QLinearMatMul", operands + self.result(left, 1), agree=exactly)
            operands[0] = a[0]
            self.contrib("QGemm", [*operands, self.integers(np.int16, 70).astype(np.int32)])
            operands[0], operands[3] = a[0].T.copy(), b.T.copy()
            operands += [self.integers(np.int16, 29, 1).astype(np.int32), *self.result(left, 1)]
            self.contrib("QGemm", operands, agree=exactly, transA=1, transB=1, alpha=0.7)

    def test_convolutions(self):
        forms = [
            ((2, 6, 19, 17), (8, 3, 3, 3), {"group": 2, "pads": [1, 2, 0, 1], "strides": [2, 1]}),
            ((1, 8, 40, 40), (8, 1, 3, 3), {"group": 8, "auto_pad": "SAME_UPPER"}),
            ((1, 70, 7, 7), (50, 70, 1, 1), {}),
            ((2, 3, 30), (4, 3, 5), {"dilations": [3]}),
            ((1, 2, 5, 6, 7), (3, 2, 2, 3, 2), {"pads": [1] * 6}),
        ]
        for image, filters, form in forms:
            x = self.quantized(np.uint8, *image)
            w, _, w_zero = self.quantized(np.uint8, *filters)
            self.check("ConvInteger", [x[0], w, x[2], w_zero], agree=exactly, **form)
            count = filters[0]
            w = [self.integers(np.int8, *filters), self.scales(count), np.zeros(count, np.int8)]
            bias = self.integers(np.int16, count).astype(np.int32)
            for dtype in BYTE_TYPES:
                operands = [*self.quantized(dtype, *image), *w, *self.result(dtype, 0.2), bias]
                self.check("QLinearConv", operands, agree=exactly, **form)

    def test_lstm(self):
        """One row, since ONNX Runtime shares its scales among those of a batch, and one step of it.

        Later steps quantise computed states, whose last bits can decide a tie. ModelCheck has them.
        """
        for dtype, count, direction in itertools.product(
            BYTE_TYPES, ((), (20,)), ("forward", "reverse", "bidirectional")
        ):
            n = 2 if direction == "bidirectional" else 1
            given = [
                self.floats(6, 1, 7),
                self.integers(dtype, n, 7, 20),
                self.integers(dtype, n, 5, 20),
                self.floats(n, 40),
                np.int32([1]),
                *self.floats(2, n, 1, 5),
                self.floats(n, 15),
            ]
            for _ in "WR":
                given += [
                    self.scales(n, *count),
                    np.full((n, *count), 120 * (dtype == np.uint8), dtype),
                ]
            self.contrib(
                "DynamicQuantizeLSTM", given, (0, 1, 2), direction=direction, hidden_size=5
            )

    def test_qlinear_operators(self):
        for dtype in BYTE_TYPES:
            x, y = self.quantized(dtype, 3, 40, 9, 70), self.result(dtype, 0.021)
            for shape in (3, 40, 9, 70), (40, 1, 1), ():
                other = self.quantized(dtype, *shape)
                self.contrib("QLinearAdd", x + other + y, agree=but_for_ties)
                self.contrib("QLinearMul", other + x + y, agree=but_for_ties)
                self.contrib("QLinearWhere", [self.floats(9, 70) > 0, *x, *other, *y])
            self.contrib("QLinearSigmoid", x + y, agree=but_for_ties)
            self.contrib("QLinearLeakyRelu", x + y, agree=exactly, alpha=0.2)
            parts = x + self.quantized(dtype, 3, 40, 2, 70) + [x[0], *y]
            self.contrib("QLinearConcat", y + parts, agree=exactly, axis=-2)
            for last in 0, 1:
                self.contrib("QLinearGlobalAveragePool", x + y, agree=exactly, channels_last=last)
                for form in {"strides": [2, 2]}, {"pads": [1] * 4}, {"auto_pad": "SAME_LOWER"}:
                    for result, counted in (y, 0), (x[1:], 1):
                        more = {**form, "channels_last": last, "count_include_pad": counted}
                        self.contrib("QLinearAveragePool", x + result, kernel_shape=[2, 3], **more)
            form = {"kernel_shape": [2, 3], "strides": [2, 2], "ceil_mode": 1}
            self.contrib("QLinearAveragePool", x + y, **form)
            self.contrib("QLinearAveragePool", x + y, count_include_pad=1, **form)
            x[1] *= 10
            for (opset, axis), steps in itertools.product(
                ((13, -1), (13, 1), (11, 2)), (256, 99.9)
            ):
                y = [np.float32(1 / steps), dtype(np.iinfo(dtype).min)]
                self.contrib("QLinearSoftmax", x + y, agree=but_for_ties, opset=opset, axis=axis)

    def test_products_with_blocks_of_weights(self):
        for bits, (depth, size) in itertools.product((2, 4, 8), ((96, 32), (70, 16), (128, 128))):
            blocks = -(-depth // size)
            a, b = self.floats(2, 5, depth), self.integers(np.uint8, 70, blocks, size * bits // 8)
            scales = self.scales(70, blocks, around=2.0**-bits)
            packed = self.integers(np.uint8, 70, -(-blocks * bits // 8))
            rests = [[], [packed], [packed.ravel(), None, self.floats(70)]]
            if bits == 4:
                groups = self.random.integers(0, blocks, blocks * size, np.int32)
                # With groups, ONNX Runtime takes every packed zero point for 8.
                rests += [[self.floats(70, blocks) + 8], [None, groups]]
            for rest in rests:
                form = {"K": depth, "N": 70, "bits": bits, "block_size": size}
                self.contrib("MatMulNBits", [a, b, scales, *rest], **form)

    def test_gathering_from_blocks_of_weights(self):
        indices = np.array([[0, 5, -1, 7], [2, 2, -7, -8]])
        for bits in 2, 4, 8:
            operands = [self.integers(np.uint8, 7, 48 * bits // 8), indices, self.scales(7, 3)]
            for rest in [], [self.integers(np.uint8, 7, -(-3 * bits // 8))]:
                self.contrib("GatherBlockQuantized", operands + rest, bits=bits, block_size=16)


class FloatCheck(NodeCheck):
    def test_gelus(self):
        x, bias = self.floats(3, 50, 2100) * 5, self.floats(2100)
        for op in "Gelu", "FastGelu", "QuickGelu":
            self.contrib(op, [x])
        self.contrib("QuickGelu", [x], alpha=1.0)
        self.contrib("FastGelu", [x, bias])
        self.contrib("BiasGelu", [x, bias])

    def test_layer_normalisations(self):
        x, gamma, beta, bias = self.floats(2, 5, 37), *self.floats(3, 37)
        for skip in self.floats(2, 5, 37), self.floats(1, 5, 37), self.floats(5, 37):
            self.contrib("SkipLayerNormalization", [x, skip, gamma])
            self.contrib("SkipLayerNormalization", [x, skip, gamma, beta, bias], (0, 3))
            self.contrib("SkipSimplifiedLayerNormalization", [x, skip, gamma], epsilon=0.1)
            self.contrib("SkipSimplifiedLayerNormalization", [x, skip, gamma, bias], (0, 3))
        self.contrib("SkipLayerNormalization", [x[0], x[1], gamma, beta], (0, 1, 2))
        self.contrib("SkipSimplifiedLayerNormalization", [x[0], x[1], gamma], (0, 1, 2))
        self.check("SimplifiedLayerNormalization", [x, gamma], (0, 1))
        self.check("SimplifiedLayerNormalization", [x, x[0]], axis=1, epsilon=0.1)

    def test_embeddings(self):
        words, segments, positions = (
            self.random.integers(0, n, (3, 7), np.int32) for n in (20, 2, 9)
        )
        mask = (np.arange(7) < [[7], [3], [0]]).astype(np.int32)
        shapes = (20, 24), (9, 24), (2, 24), (24,), (24,)
        tables = [self.floats(*shape) for shape in shapes]
        for rest in [], [mask], [mask, positions], [None, positions[:1]]:
            self.contrib("EmbedLayerNormalization", [words, segments, *tables, *rest], (0, 1, 2))
        tables[2] = None
        self.contrib("EmbedLayerNormalization", [words, None, *tables], (0, 1), epsilon=0.1)
        for dtype in BYTE_TYPES:
            tables, scales, zeros = zip(*(self.quantized(dtype, *s) for s in shapes), strict=True)
            operands = [words, segments, *tables, mask, *scales, *zeros]
            self.contrib("QEmbedLayerNormalization", operands, (0, 1))

    def test_fused_products(self):
        def stored(shape, transposed, batch):
            shape = [*shape[:2], *(shape[:1:-1] if transposed else shape[2:])]
            return self.floats(*([shape[2], *shape[:2], shape[3]] if batch else shape))

        for a, b, batch_a, batch_b in itertools.product((0, 1), repeat=4):
            form = {"transA": a, "transB": b, "transBatchA": batch_a, "transBatchB": batch_b}
            operands = [stored((2, 3, 7, 19), a, batch_a), stored((2, 3, 19, 5), b, batch_b)]
            self.contrib("FusedMatMul", operands, alpha=0.3, **form)
        for a, b in (
            ((4, 1, 6), (9, 6)),
            ((6,), (2, 9, 6)),
            ((2, 1, 3, 6), (4, 1, 6)),
            ((3, 6), (6,)),
        ):
            self.contrib("FusedMatMul", [self.floats(*a), self.floats(*b)], transB=1)
        operands = [self.floats(6, 5), self.floats(9, 6), self.floats(9)]
        for activation, form in (
            ("Tanh", {}),
            ("Relu", {"alpha": 2.0, "beta": 0.5}),
            ("Sigmoid", {}),
            ("LeakyRelu", {"activation_alpha": 0.3}),
            ("HardSigmoid", {"activation_alpha": 0.3, "activation_beta": 0.4}),
            ("Elu", {"activation_alpha": 0.3}),
            ("Selu", {"activation_alpha": 0.3, "activation_gamma": 2.0}),
            ("Softplus", {}),
            ("Softsign", {}),
            ("ThresholdedRelu", {"activation_alpha": 0.3}),
        ):
            self.contrib("FusedGemm", operands, transA=1, transB=1, activation=activation, **form)

    def test_fused_convolutions(self):
        for (activation, parameters), image in itertools.product(
            (
                ("Relu", None),
                ("Tanh", None),
                ("Sigmoid", None),
                ("LeakyRelu", [0.3]),
                ("Clip", [-0.5, 0.2]),
                ("HardSigmoid", [0.3, 0.4]),
            ),
            ((9,), (5, 6)),
        ):
            x, w = self.floats(2, 4, *image), self.floats(6, 2, *[3] * len(image))
            form = {"activation": activation, "group": 2, "pads": [1, 1] * len(image)}
            form |= {"activation_params": parameters} if parameters else {}
            for rest in [], [self.floats(6), self.floats(2, 6, *image)]:
                self.contrib("FusedConv", [x, w, *rest], same_bits=False, **form)

    def test_distances(self):
        for dtype, metric in itertools.product(
            (np.float32, np.float64), ("euclidean", "sqeuclidean")
        ):
            operands = [self.floats(rows, 13).astype(dtype) for rows in (5, 8)]
            self.contrib("CDist", operands, metric=metric)

    def test_rotary_embedding(self):
        positions = self.random.integers(0, 11, (2, 5))
        for x, interleaved in itertools.product(
            (self.floats(2, 5, 24), self.floats(2, 3, 5, 8)), (0, 1)
        ):
            for pairs, part in (4, {}), (2, {"rotary_embedding_dim": 4, "num_heads": 3}):
                tables = list(self.floats(2, 11, pairs))
                form = {**part, "interleaved": interleaved}
                for ids in positions, np.array([6]):
                    self.contrib("RotaryEmbedding", [x, ids, *tables], **form)
                self.check("RotaryEmbedding", [x, *tables, positions], **{**form, "num_heads": 3})


class AttentionCheck(NodeCheck):
    def masks(self, queries, keys):
        """For a batch of two. Each query sees the first or the second key."""
        raw = self.random.integers(0, 2, (2, queries, keys), np.int32)
        raw[:, :, 0] = 1
        return [None, np.int32([keys, 2]), raw[:, 0].copy(), raw]

    def test_attention(self):
        for queries, past_rows, causal in itertools.product((1, 29), (None, 0, 4), (0, 1)):
            keys = queries + (past_rows or 0)
            operands = [self.floats(2, queries, 10), self.floats(10, 72), self.floats(72)]
            past = None if past_rows is None else self.floats(2, 2, 3, past_rows, 8)
            form = {"num_heads": 3, "unidirectional": causal}
            masks = self.masks(queries, keys)
            masks += [np.int32([keys, keys, 0, min(past_rows or 0, 2)]), np.int32([[1]])]
            for mask in masks:
                self.contrib("Attention", [*operands, mask, past], (0, 1), **form)
            for dtype, count in (np.uint8, ()), (np.int8, (72,)):
                x, x_scale, x_zero = self.quantized(np.uint8, 2, queries, 10)
                w, w_scale, w_zero = self.quantized(dtype, 10, 72, count=count)
                given = [
                    x,
                    w,
                    operands[2],
                    x_scale / 2,
                    w_scale / 2,
                    masks[2],
                    x_zero,
                    w_zero,
                    past,
                ]
                self.contrib("QAttention", given, (0, 1), **form)
        operands = [self.floats(2, 7, 10), self.floats(10, 39), self.floats(39)]
        form = {"num_heads": 3, "qkv_hidden_sizes": [12, 12, 15], "scale": 0.7}
        for mask, bias in itertools.product(self.masks(7, 7), ((2, 3), (1, 3), (2, 1))):
            given = [*operands, mask, None, self.floats(*bias, 7, 7)]
            self.contrib("Attention", given, mask_filter_value=-2.0, **form)

    def test_multi_head_attention(self):
        for (queries, rows), past_rows, causal in itertools.product(
            ((1, 1), (29, 29), (5, 9), (1, 9)), (None, 4), (0, 1)
        ):
            keys = rows + (past_rows or 0)
            q, k, v = self.floats(2, queries, 24), *self.floats(2, 2, rows, 24)
            past = [] if past_rows is None else list(self.floats(2, 2, 3, past_rows, 8))
            form = {"num_heads": 3, "unidirectional": causal}
            for mask in self.masks(queries, keys):
                given = [q, k, v, self.floats(72), mask, self.floats(1, 3, queries, keys), *past]
                self.contrib("MultiHeadAttention", given, (0, 1, 2), **form)
        q = self.floats(2, 5, 24)
        given = [q, self.floats(2, 9, 24), self.floats(2, 9, 15)]
        self.contrib("MultiHeadAttention", given, num_heads=3, scale=0.3)
        for bias in [], [self.floats(72)]:
            self.contrib("MultiHeadAttention", [q, *self.floats(2, 2, 3, 9, 8), *bias], num_heads=3)

    def test_group_query_attention(self):
        steps = [  # The new tokens, the length of the past, and each item's total.
            (29, None, [29, 29]),
            (6, 0, [6]),
            (1, 9, [10, 10]),
            (1, 9, [10, 4]),
            (1, 20, [10, 13]),
            (5, 9, [14]),
        ]
        forms = [
            {},
            {"local_window_size": 3, "scale": 0.4},
            {"softcap": 0.5, "smooth_softmax": 1},
            {"causal": 0},
            {"do_rotary": 1},
            {"do_rotary": 1, "rotary_interleaved": 1},
        ]
        for (rows, past_rows, totals), form in itertools.product(steps, forms):
            batch, total = len(totals), max(totals)
            q, (k, v) = self.floats(batch, rows, 128), self.floats(2, batch, rows, 64)
            past = [None] * 2 if past_rows is None else self.floats(2, batch, 2, past_rows, 32)
            rest = [*past, np.int32(totals) - 1, np.int32(total)]
            rest += list(self.floats(2, 40, 8)) if "do_rotary" in form else [None] * 2
            positions = self.random.integers(0, 11, (batch, rows)) if "do_rotary" in form else None
            extras = [positions, self.floats(1, 4, rows, total), self.floats(4)]
            for given in (
                [q, k, v, *rest],
                [np.concatenate([q, k, v], axis=2), None, None, *rest, *extras],
            ):
                self.contrib(
                    "GroupQueryAttention", given, (0, 1, 2), num_heads=4, kv_num_heads=2, **form
                )

    def test_onnx_attention(self):
        for causal, shape in itertools.product((0, 1), ((29, 33), (2, 1, 29, 33))):
            q, (k, v) = self.floats(2, 4, 29, 8), self.floats(2, 2, 2, 29, 8)
            past = self.floats(2, 2, 2, 4, 8)
            seen = self.floats(*shape) > 0
            seen[..., 3, :] = False
            for mask in None, self.floats(*shape), seen:
                self.check("Attention", [q, k, v, mask, *past], (0, 1, 2), is_causal=causal)
            given = [q[:, :, :3].copy(), k, v, None, None, None, np.array([29, 7])]
            self.check("Attention", given, is_causal=causal)


if __name__ == "__main__":
    unittest.main()
