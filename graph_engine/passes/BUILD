package(default_visibility = ["//:engine_users"])

cc_library(
    name = "rewriter",
    srcs = [
        "match.cc",
        "rewriter.cc",
    ],
    hdrs = [
        "match.h",
        "rewriter.h",
    ],
    deps = [
        "//graph_engine/ir",
        "//graph_engine/ops:inference",
        "//graph_engine/ops:operator",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "passes",
    srcs = [
        "chain_convolutions.cc",
        "expand_batch_norm.cc",
        "fold_constants.cc",
        "fuse_activations.cc",
        "fuse_attention.cc",
        "fuse_epilogues.cc",
        "fuse_layer_norm.cc",
        "fuse_quantizers.cc",
        "inline_branches.cc",
        "merge_duplicates.cc",
        "narrow_products.cc",
        "quantized.h",
        "read_heads_in_place.cc",
        "remove_dead_nodes.cc",
        "rows.cc",
        "rows.h",
        "simplify_shapes.cc",
        "skip_padding.cc",
        "skip_unread_rows.cc",
        "use_channels_last.cc",
        "use_integer_products.cc",
        "use_linear.cc",
        "use_winograd.cc",
        "widen_halves.cc",
    ],
    hdrs = ["passes.h"],
    deps = [
        ":rewriter",
        "//graph_engine/ir",
        "//graph_engine/ir:printer",
        "//graph_engine/ops:inference",
        "//graph_engine/ops:operator",
        "//graph_engine/ops/math",
        "//graph_engine/ops/quantized",
        "//runtime/base:arithmetic",
        "//runtime/base:status",
        "//runtime/tensor",
        "//third_party:absl",
    ],
)

cc_library(
    name = "pipeline",
    srcs = ["pipeline.cc"],
    hdrs = ["pipeline.h"],
    implementation_deps = ["//runtime/spans"],
    deps = [
        ":passes",
        "//graph_engine/ir",
        "//graph_engine/ir:printer",
        "//graph_engine/ops:inference",
        "//graph_engine/ops:operator",
        "//runtime/base:file",
        "//runtime/base:status",
        "//third_party:absl",
    ],
)

cc_library(
    name = "testing",
    testonly = True,
    srcs = ["testing.cc"],
    hdrs = ["testing.h"],
    visibility = ["//visibility:private"],
    deps = [
        ":passes",
        ":pipeline",
        "//graph_engine/ir",
        "//graph_engine/ir:printer",
        "//graph_engine/testing:graphs",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)

cc_test(
    name = "passes_test",
    size = "medium",
    srcs = [
        "cleanup_test.cc",
        "differential_test.cc",
        "fusion_test.cc",
        "halves_and_branches_test.cc",
        "layout_test.cc",
        "methods_test.cc",
        "pipeline_test.cc",
        "quantized_test.cc",
        "random_shapes_test.cc",
        "rows_test.cc",
    ],
    deps = [
        ":pipeline",
        ":testing",
        "//graph_engine/testing:graphs",
        "//graph_engine/testing:operators",
        "//runtime/base:file",
        "//runtime/testing:random",
        "//runtime/testing:test",
        "//third_party:absl",
    ],
)
