"""The entry point through which vLLM finds the platform. It is called while vLLM is still being imported."""


def find() -> str:
    return "no_device.NoDevice"
