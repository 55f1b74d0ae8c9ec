"""A vLLM platform without kernels. vLLM's own CPU platform needs triton-cpu on x86."""

# mypy: disable-error-code="import-not-found, misc"

from vllm.platforms.interface import Platform, PlatformEnum


class NoDevice(Platform):
    _enum = PlatformEnum.OOT
    device_name = device_type = "cpu"
    dispatch_key = "CPU"
    dist_backend = "gloo"

    @classmethod
    def import_kernels(cls) -> None:
        pass

    @classmethod
    def is_pin_memory_available(cls) -> bool:
        return False
