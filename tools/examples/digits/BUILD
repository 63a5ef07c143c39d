filegroup(
    name = "digits",
    srcs = [
        "model.onnx",
        "test.mindrecord",
        "test.mindrecord.db",
    ],
    visibility = ["//visibility:public"],
)
