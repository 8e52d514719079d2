import os
import shlex

import lit.formats

config = globals()["config"]
params = globals()["lit_config"].params

config.name = "xmpdev"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".c", ".cpp", ".test"]
config.excludes = ["Inputs"]
config.test_source_root = os.path.dirname(__file__)
root = os.path.dirname(config.test_source_root)
config.test_exec_root = os.path.join(params["build"], "test")
config.environment = {
    **os.environ,
    "PATH": os.pathsep.join([os.path.join(params["build"], "bin"), os.environ["PATH"], params["llvm"]]),
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "PRTE_ALLOW_RUN_AS_ROOT": "1",
    "PRTE_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    "OMPI_MCA_btl": "self,vader",
    "POCL_DEVICES": "basic",
    "XMP_HISTORY": "0",
}
config.substitutions += [
    ("%simulated", shlex.quote(os.path.join(params["build"], "simulated-gpu/run"))),
    # lit does not quote its paths.
    (r"%([sSt])\b", r'"%\1"'),
    ("%examples", shlex.quote(os.path.join(root, "examples"))),
    ("%root", shlex.quote(root)),
    ("%build", shlex.quote(params["build"])),
    ("%mpirun", shlex.quote(os.path.join(config.test_source_root, "mpirun")) + " -np"),
    # Every diagnostic must have its CHECK line.
    ("%diagnostics", "FileCheck --implicit-check-not=error: --implicit-check-not=warning:"),
    ("%nvcc", params["nvcc"]),
    ("%clang", shlex.join([f"{params['llvm']}/clang", "-I", f"{params['build']}/include"])),
]
if params["nvcc"]:
    config.available_features.add("cuda")
