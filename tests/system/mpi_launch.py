"""Starts MPI jobs on this machine alone, over shared memory and the loopback interface."""
import os

LAUNCHERS = {
    "mpich": ["mpirun.mpich", "-launcher", "fork", "-hosts", "127.0.0.1", "-iface", "lo"],
    "openmpi": ["mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none",
                "--mca", "plm", "isolated", "--mca", "pml", "ob1", "--mca", "btl", "self,vader",
                "--mca", "btl_vader_single_copy_mechanism", "none",
                "--mca", "mpi_yield_when_idle", "1", "--mca", "oob_tcp_if_include", "lo"],
}
# hwloc's "gl" component would look for X servers.
SETTINGS = {"UCX_TLS": "self,posix", "HWLOC_COMPONENTS": "-gl", "OPENBLAS_NUM_THREADS": "1"}


def mpirun(work, implementation, ranks, *command):
    return work.native(*LAUNCHERS[implementation], "-n", ranks, *command,
                       env={"PATH": os.environ["PATH"], "HOME": str(work.path), **SETTINGS})
