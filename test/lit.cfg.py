# flake8: noqa: F821 (lit provides `config`)
import os

import lit.formats

config.name = "PTO"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".pto", ".py", ".s", ".test"]
config.excludes = ["Inputs", "fuzz", "lit.cfg.py", "support", "unit"]
config.test_source_root = os.path.join(config.pto_source_dir, "test")
config.test_exec_root = os.path.join(config.pto_binary_dir, "test")

config.environment["PATH"] = os.pathsep.join(
    [
        os.path.join(config.pto_binary_dir, "bin"),
        config.llvm_tools_dir,
        os.environ["PATH"],
    ]
)
package_folder = os.path.join(config.pto_binary_dir, "python")
config.environment["PYTHONPATH"] = os.pathsep.join(
    [os.path.join(config.test_source_root, "support"), package_folder]
)
config.environment["PTO_CACHE_DIR"] = os.path.join(config.test_exec_root, "pto-cache")
if os.path.exists(os.path.join(package_folder, "pto", "ops.py")):
    config.available_features.add("python-package")
config.environment["PYTHONDONTWRITEBYTECODE"] = "1"
config.environment["OPENBLAS_NUM_THREADS"] = "1"

if config.asan_runtime:
    # A finding would otherwise exit with 1, which many tests expect of bad input.
    # MLIR's prebuilt libraries do not poison their allocators as its headers do.
    config.environment["ASAN_OPTIONS"] = "abort_on_error=1:allow_user_poisoning=0"
    config.environment["UBSAN_OPTIONS"] = "abort_on_error=1:print_stacktrace=1"
config.substitutions.append(("%preload", f"LD_PRELOAD={config.asan_runtime}"))

config.substitutions.append(("%python", config.python))
config.substitutions.append(
    ("%examples", os.path.join(config.pto_source_dir, "examples"))
)
config.substitutions.append(("%source", config.pto_source_dir))
config.substitutions.append(
    ("%plugin", os.path.join(config.pto_binary_dir, "lib", "libPTOPlugin.so"))
)

# For tests that build another project against this one.
config.substitutions.append(("%build", config.pto_binary_dir))
config.substitutions.append(("%cmake", config.cmake))
config.substitutions.append(("%toolchain", config.toolchain))
if config.can_install:
    config.available_features.add("install")
