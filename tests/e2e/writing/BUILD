cc_test(
    name = "process_test",
    size = "small",
    srcs = ["process_test.cc"],
    deps = [
        "//mindrecord:reader",
        "//mindrecord/writer:repair",
        "//mindrecord/writer:test_data",
        "//tests/e2e:program",
        "//third_party:absl",
    ],
)
