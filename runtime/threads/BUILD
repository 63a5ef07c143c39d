package(default_visibility = ["//:runtime_users"])

cc_library(
    name = "threads",
    srcs = [
        "cores.cc",
        "thread_pool.cc",
    ],
    hdrs = [
        "cores.h",
        "float_mode.h",
        "thread_pool.h",
    ],
    implementation_deps = ["//runtime/spans"],
    deps = [
        "//runtime/base:arithmetic",
        "//third_party:absl",
        "//third_party:hwy",
    ],
)

cc_test(
    name = "threads_test",
    size = "small",
    srcs = ["threads_test.cc"],
    tags = ["threaded"],
    deps = [
        ":threads",
        "//runtime/base:file",
        "//runtime/testing:test",
    ],
)
