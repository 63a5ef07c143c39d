"""A library that Highway compiles once for each instruction set."""

load("//third_party:highway.bzl", "DISPATCH_COPTS")

# These would add build time and nothing else: the kernels use none of their instructions. The
# scalable Arm targets are out because tiles are arrays of vectors, which need a fixed size.
_UNUSED_TARGETS = [
    "HWY_AVX10_2",
    "HWY_AVX3_SPR",
    "HWY_AVX3_ZEN4",
    "HWY_SSE4",
    "HWY_SSSE3",
    "HWY_ALL_SVE",
]

def kernel_library(name, inlines = [], deps = [], dot_products = False):
    """Builds NAME.cc and NAME.h.

    Args:
      name: the target, and the stem of its files.
      inlines: its own per-target headers.
      deps: what it needs besides Highway.
      dot_products: whether to build it for AVX-512 with integer dot products (VNNI) too.
    """
    unused = _UNUSED_TARGETS + ([] if dot_products else ["HWY_AVX3_DL"])
    native.cc_library(
        name = name,
        srcs = [name + ".cc"],
        hdrs = [name + ".h"],
        copts = DISPATCH_COPTS,
        textual_hdrs = ["simd-inl.h"] + inlines,
        # Highway's header includes the source file, which the layering check cannot express.
        features = ["-layering_check"],
        local_defines = ["HWY_DISABLED_TARGETS=" + "+".join(unused).join(["\\(", "\\)"])],
        deps = deps + ["//third_party:hwy"],
    )
