cc_test(
    name = "create_test",
    size = "medium",
    srcs = ["create_test.cc"],
    deps = [
        "//runtime/base:file",
        "//tests/e2e:program",
        "//third_party:json",
    ],
)
