cc_test(
    name = "formats_test",
    size = "small",
    srcs = ["formats_test.cc"],
    data = glob(["*/**"]),
    deps = [
        "//mindrecord/loader",
        "//runtime/base:file",
        "//runtime/base:version",
        "//runtime/testing:test",
        "//tests/e2e:program",
        "//third_party:json",
    ],
)
