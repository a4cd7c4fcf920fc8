"""Real Spark on loopback, from the pyspark package."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from coconino import SedonaContext

# What a Sedona script carries, none of which may stop Spark from starting.
SEDONA_SETTINGS = {
    "spark.jars.packages": "org.apache.sedona:sedona-spark-4.0_2.13:1.9.1,org.datasyslab:geotools-wrapper:1.9.1-33.1",
    "spark.sql.extensions": "org.apache.sedona.sql.SedonaSqlExtensions",
    "spark.kryo.registrator": "org.apache.sedona.core.serde.SedonaKryoRegistrator",
}


def _settings(folder):
    os.environ |= {"PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), str(Path(__file__).parent)]))
    return {
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
        "spark.sql.shuffle.partitions": "2",
        "spark.sql.session.timeZone": "UTC",
        "spark.sql.warehouse.dir": str(folder / "warehouse"),
        "spark.python.daemon.module": "warm_daemon",
        "spark.task.maxFailures": "2",
        "spark.locality.wait": "0",
        # Tiny jobs spend their time compiling.
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
    }


@contextmanager
def cluster(folder):
    builder = SedonaContext.builder().master("local-cluster[2,1,1024]")
    with builder.config(map=_settings(folder) | SEDONA_SETTINGS).getOrCreate() as session:
        yield session


@contextmanager
def connect(folder):
    import pyspark

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = _settings(folder) | {
        "spark.connect.grpc.binding.address": "127.0.0.1",
        "spark.connect.grpc.binding.port": port,
    }
    command = [Path(pyspark.__file__).parent / "bin/spark-submit", "--master", "local[2]"]
    command += [f"--conf={key}={value}" for key, value in settings.items()]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    with (
        open(folder / "server.log", "w") as log,
        subprocess.Popen(command, stdout=log, stderr=log, cwd=folder) as server,
    ):
        try:
            _wait_for(port, server, folder / "server.log")
            with SedonaContext.builder().remote(f"sc://127.0.0.1:{port}").getOrCreate() as session:
                yield session
        finally:
            server.kill()


def _wait_for(port, server, log):
    for _ in range(900):
        with socket.socket() as client:
            if client.connect_ex(("127.0.0.1", port)) == 0:
                return
        if server.poll() is not None:
            break
        time.sleep(0.2)
    raise RuntimeError(f"The Spark Connect server did not start:\n{log.read_text()[-2000:]}")
