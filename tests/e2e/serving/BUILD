cc_test(
    name = "serve_test",
    size = "small",
    srcs = ["serve_test.cc"],
    deps = [
        "//graph_engine/serving:testing",
        "//tests/e2e:program",
    ],
)
