cc_test(
    name = "cases_test",
    size = "medium",
    srcs = [
        "cases_test.cc",
        "mock_client.cc",
        "mock_client.h",
    ],
    tags = [
        "manual",
        "shared_data",
    ],
    deps = [
        "//debugger/sources:listener_messages",
        "//graph_engine/trace:dump_name",
        "//graph_engine/trace:ms_messages",
        "//runtime/base:file",
        "//runtime/net:rpc",
        "//runtime/tensor:npy",
        "//runtime/testing:test",
        "//tests/e2e/debugging:debug_server",
        "//third_party:absl",
        "//third_party:glog",
        "//third_party:json",
    ],
)
