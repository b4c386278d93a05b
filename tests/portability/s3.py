"""A real S3 server, SeaweedFS, and the environment whose Spark can talk to it."""

import json
import os
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from pyarrow import fs

from tests.support import ROOT, free_port, process_group, require, wait_for

OLDEST = ROOT / ".venv/oldest"
KEY = "test"
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"


def oldest_spark():
    require((OLDEST / "installed").exists(), "needs the environment that .ci/oldest makes")
    return next(OLDEST.glob("lib/python*/site-packages/pyspark"))


@dataclass
class Bucket:
    """It is s3a://data."""

    address: str
    files: fs.S3FileSystem

    def settings(self):
        own = {
            "endpoint": f"http://{self.address}",
            "path.style.access": "true",
            "aws.credentials.provider": "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
            "access.key": KEY,
            "secret.key": KEY,
        }
        return {f"spark.hadoop.fs.s3a.{name}": value for name, value in own.items()}

    def put(self, local, name):
        for file in local.rglob("*") if local.is_dir() else [local]:
            if file.is_file():
                key = name + str(file).removeprefix(str(local))
                with self.files.open_output_stream(f"data/{key}") as stream:
                    stream.write(file.read_bytes())

    def names(self, folder):
        found = self.files.get_file_info(fs.FileSelector(f"data/{folder}", recursive=True))
        return sorted(file.path.removeprefix(f"data/{folder}/") for file in found if file.is_file)

    def get(self, folder, local):
        for name in self.names(folder):
            (local / name).parent.mkdir(parents=True, exist_ok=True)
            with self.files.open_input_stream(f"data/{folder}/{name}") as stream:
                (local / name).write_bytes(stream.read())
        return local


@contextmanager
def bucket(folder, host="127.0.0.1"):
    oldest_spark()
    user = {
        "name": KEY,
        "credentials": [{"accessKey": KEY, "secretKey": KEY}],
        "actions": ["Admin"],
    }
    (users := folder / "users.json").write_text(json.dumps({"identities": [user]}))
    parts = [
        f"{p}.port{kind}" for p in ("master", "volume", "filer", "s3") for kind in ("", ".grpc")
    ]
    ports = {part: free_port() for part in parts}
    command = [OLDEST / "s3/bin/weed", "server", "-s3", f"-ip={host}", f"-dir={folder}"]
    command += [f"-s3.config={users}", "-s3.port.iceberg=0", "-master.volumeSizeLimitMB=256"]
    command += ["-volume.minFreeSpace=200MiB"]  # Under its own 1% of the disk, every write hangs.
    command += ["-volume.max=100", *(f"-{part}={port}" for part, port in ports.items())]
    address = f"{host}:{ports['s3.port']}"
    files = fs.S3FileSystem(
        **dict.fromkeys(("access_key", "secret_key"), KEY),
        region="us-east-1",
        endpoint_override=f"http://{address}",
        allow_bucket_creation=True,
    )

    def has_bucket():
        with suppress(OSError):
            files.create_dir("data")
            return True

    with process_group(command, folder / "s3.log", cwd=folder):
        wait_for(has_bucket, seconds=120)
        yield Bucket(address, files)


def as_options(settings):
    return [part for name, value in settings.items() for part in ("--conf", f"{name}={value}")]
