cc_test(
    name = "verify_repair_test",
    size = "medium",
    srcs = ["verify_repair_test.cc"],
    deps = [
        "//mindrecord:header",
        "//mindrecord:reader",
        "//mindrecord/testing:fixture",
        "//mindrecord/writer",
        "//runtime/base:file",
        "//runtime/testing:test",
        "//tests/e2e:program",
        "//third_party:json",
    ],
)
