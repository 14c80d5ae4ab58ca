from pathlib import Path
class Data: ...
def folder_of(store): return Path(f"{store}.inputs")
def sections(folder, *, data, partition, trace, topology):
    return {k: v for k, v in dict(data=data, partition=partition, trace=trace, topology=topology).items() if v is not None}
