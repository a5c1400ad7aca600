/* The process names of the container runtimes that bind a pod's mapped port, only to keep others off it. */
#pragma once

#define RUNTIME_PROCESS_NAMES                                                                                          \
    "kubelet", "crio", "conmon", "conmonrs", "containerd", "cri-dockerd", "dockerd", "docker-proxy"
