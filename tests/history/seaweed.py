"""A real S3 server on loopback."""

import json
import shutil
from contextlib import suppress

from pyarrow import fs

from tests.cluster.servers import Program, lasting_port
from tests.support import ROOT, lacking

KEY, SECRET = "analyst", "open-sesame-secret"
# Without this, the AWS client would ask a cloud's metadata address for credentials and a region.
STAY_LOCAL = {"AWS_EC2_METADATA_DISABLED": "true"}


class SeaweedFS(Program):
    def __init__(self, folder):
        fetched = str(ROOT / ".tools" / "seaweedfs" / "bin" / "weed")
        program = shutil.which("weed") or shutil.which(fetched) or lacking("SeaweedFS (weed)")
        self.port = lasting_port()
        ports = {
            f"{name}.port{kind}": lasting_port() for name in _SERVERS for kind in ("", ".grpc")
        }
        ports |= {"s3.port": self.port, "s3.port.iceberg": 0}
        options = {
            "ip": "127.0.0.1",
            "ip.bind": "127.0.0.1",
            "dir": ".",
            "s3.config": "s3.json",
            "master.volumeSizeLimitMB": 16,
            "volume.max": 100,
            "volume.minFreeSpace": "10MiB",
            "master.telemetry": "false",
            "master.peers": "none",
            **ports,
        }
        flags = [f"-{name}={value}" for name, value in options.items()]
        super().__init__(folder, [program, "server", "-s3", *flags])
        credentials = [{"accessKey": KEY, "secretKey": SECRET}]
        identity = {"name": KEY, "credentials": credentials, "actions": ["Admin", "Read", "Write"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))

    def url(self, path, secret=SECRET):
        where = f"endpoint_override=127.0.0.1:{self.port}&scheme=http&region=us-east-1"
        return f"s3://{KEY}:{secret}@{path}?{where}"

    def is_ready(self):
        if "S3 API Server" in self.log:
            files, _ = fs.FileSystem.from_uri(self.url("news") + "&allow_bucket_creation=true")
            with suppress(OSError):
                files.create_dir("news")
                with files.open_output_stream("news/ready") as file:
                    file.write(b"yes" * 1000)
                return True
        return False


_SERVERS = "master", "volume", "filer", "s3"
