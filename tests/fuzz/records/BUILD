package(default_testonly = True)

cc_library(
    name = "read_all",
    srcs = ["read_all.cc"],
    hdrs = ["read_all.h"],
    deps = [
        "//mindrecord:checksums",
        "//mindrecord:header",
        "//mindrecord:reader",
        "//mindrecord:verify",
        "//mindrecord/testing:fixture",
        "//runtime/base:crc32c",
        "//runtime/base:file",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:sqlite",
    ],
)

# It is guided by coverage only with --config=fuzz.
cc_binary(
    name = "reader_fuzzer",
    srcs = ["reader_fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    deps = [
        ":read_all",
        "//third_party:glog",
    ],
)

cc_binary(
    name = "write_seeds",
    srcs = ["write_seeds.cc"],
    deps = [
        ":read_all",
        "//runtime/base:file",
        "//third_party:absl",
        "//third_party:glog",
    ],
)

cc_test(
    name = "mutation_test",
    size = "small",
    srcs = ["mutation_test.cc"],
    deps = [
        ":read_all",
        "//runtime/testing:random",
        "//runtime/testing:test",
    ],
)
