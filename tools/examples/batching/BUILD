cc_binary(
    name = "voice",
    srcs = ["voice.cc"],
    deps = [
        "//graph_engine/serving:model_cache",
        "//runtime/base:status",
        "//runtime/batching",
        "//runtime/tensor:npy",
    ],
)
