package(default_testonly = True)

cc_library(
    name = "read_table",
    srcs = ["read_table.cc"],
    hdrs = ["read_table.h"],
    deps = [
        "//mindrecord/tables/testing:tables",
        "//runtime/base:status",
        "//runtime/base:text",
        "//third_party:absl",
    ],
)

# It is guided by coverage only with --config=fuzz.
cc_binary(
    name = "table_fuzzer",
    srcs = ["table_fuzzer.cc"],
    linkopts = ["-fsanitize=fuzzer"],
    deps = [
        ":read_table",
        "//third_party:glog",
    ],
)

cc_test(
    name = "mutation_test",
    size = "medium",
    srcs = ["mutation_test.cc"],
    deps = [
        ":read_table",
        "//mindrecord/tables/testing:tables",
        "//runtime/testing:random",
        "//runtime/testing:test",
    ],
)
