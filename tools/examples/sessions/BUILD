cc_binary(
    name = "regression",
    srcs = ["regression.cc"],
    deps = ["//graph_engine/session"],
)

sh_test(
    name = "regression_test",
    size = "small",
    srcs = [":regression"],
)
