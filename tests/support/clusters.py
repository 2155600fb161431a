"""Broker processes on loopback: Apache Kafka from its own jars, or noida-db without Java."""

import base64
import fcntl
import random
import shutil
import socket
import subprocess
import uuid
from contextlib import closing, suppress
from importlib.resources import files

import trustme
from cryptography.hazmat.primitives import serialization
from kafka import KafkaAdminClient
from kafka.errors import KafkaError

from support.command import ROOT, wait_for

JARS = (ROOT / ".cache/kafka").resolve()
"""Where `make test-kafka` puts them."""
PASSWORD = "correct-horse-battery"
USERS = ["worker", "restricted"]
"""The first may do anything. The other may do only what a test's ACLs allow."""

_FRUGAL = ["-Xmx400m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData"]
_CLASSES = JARS / "classes.jsa"
"""Java's archive of the classes that a broker loads. With it, a broker starts in half the time."""
_LOGIN = "org.apache.kafka.common.security.{}LoginModule required {};"


class SmallBroker:
    """One process that speaks Kafka's protocol. It never expires a dead member of a group."""

    nodes = (1,)

    def __init__(self, directory):
        self._directory, self._port = directory, _lasting_port()
        self.address = f"127.0.0.1:{self._port}"
        self.start()

    def start(self):
        options = ["--host", "127.0.0.1", "--kafka-port", str(self._port)]
        program = str(files("noida_db") / "noida-db")
        self._process = subprocess.Popen(
            [program, "start", "--only", "kafka", *options, "--data-dir", self._directory],
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
        )
        wait_for(lambda: _is_listening(self._process, self._port))

    def kill(self):
        """Wait first until it has saved: unlike Kafka, it would lose its last second."""
        marker, saved = uuid.uuid4().hex, self._directory / "kafka.json"
        with KafkaAdminClient(bootstrap_servers=self.address) as admin:
            admin.create_topics({marker: {"num_partitions": 1}})
        wait_for(lambda: saved.exists() and marker.encode() in saved.read_bytes())
        self.close()

    def close(self):
        self._process.kill()
        self._process.wait()


class ApacheKafka:
    """In KRaft mode: one broker that is its own controller, or several with a controller apart.

    Besides `address`, a lone broker listens for SASL over TLS and for mutual TLS, and has ACLs.
    """

    def __init__(self, directory, brokers=1, java_options=None):
        if not any(JARS.glob("kafka_*.jar")):
            raise FileNotFoundError(f"Apache Kafka is not in {JARS}: `make kafka` fetches it")
        if java_options is None:
            java_options = [*_FRUGAL, f"-XX:SharedArchiveFile={_archived_classes(directory)}"]
        self.directory, self.nodes = directory, tuple(range(1, brokers + 1))
        self._java = ["java", *java_options, "-cp", f"{JARS}/*"]
        self._java.append("-Dorg.slf4j.simpleLogger.defaultLogLevel=warn")
        self._controller = 1 if brokers == 1 else 0
        self._ports = {
            name: _lasting_port() for name in (*self.nodes, "CONTROLLER", "SASL_SSL", "SSL")
        }
        self.address = ",".join(map(self.address_of, self.nodes))
        self._processes = {}
        directory.mkdir(parents=True, exist_ok=True)
        self.authority = trustme.CA()
        self._format()
        try:
            self.start()
        except BaseException:
            self.close()
            raise

    def address_of(self, listener):
        """Of a node's plain listener, or of `SASL_SSL` or `SSL`."""
        return f"127.0.0.1:{self._ports[listener]}"

    def start(self, *nodes):
        """Start these, or all that are down. Wait until they serve, with their replicas in sync."""
        for node in nodes or {self._controller, *self.nodes}:
            if node not in self._processes:
                with (self.directory / f"{node}.log").open("a") as log:
                    self._processes[node] = subprocess.Popen(
                        [*self._java, "kafka.Kafka", self._properties(node)], stdout=log, stderr=log
                    )
        for node in self._running():
            wait_for(lambda n=node: _is_listening(self._processes[n], self._ports[n]), 180)
        wait_for(self._is_in_sync, 180)

    def stop(self, *nodes):
        """As for maintenance: each hands its partitions over first."""
        for node in nodes:
            self._processes[node].terminate()
        for node in nodes:
            self._processes.pop(node).wait(120)

    def kill(self, *nodes):
        for node in nodes or self._running():
            process = self._processes.pop(node)
            process.kill()
            process.wait()

    def send_signal(self, node, number):
        self._processes[node].send_signal(number)

    def close(self):
        if self._processes:
            self.kill(*self._processes)
        for data in self.directory.glob("data-*"):
            shutil.rmtree(data)

    def _running(self):
        return [node for node in self.nodes if node in self._processes]

    def _is_in_sync(self):
        running = set(self._running())
        try:
            with KafkaAdminClient(bootstrap_servers=list(map(self.address_of, running))) as admin:
                brokers = {each["broker_id"] for each in admin.describe_cluster()["brokers"]}
                partitions = [p for topic in admin.describe_topics() for p in topic["partitions"]]
        except KafkaError:
            return False
        return running <= brokers and all(
            running & set(each["replica_nodes"]) <= set(each["isr_nodes"]) for each in partitions
        )

    def _properties(self, node):
        return self.directory / f"{node}.properties"

    def _format(self):
        cluster = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
        users = [
            f"--add-scram=SCRAM-SHA-{bits}=[name={user},password={PASSWORD}]"
            for user in USERS
            for bits in (256, 512)
        ]
        tools = []
        for node in {self._controller, *self.nodes}:
            lines = (f"{name}={value}\n" for name, value in self._configuration(node).items())
            self._properties(node).write_text("".join(lines))
            options = [f"--cluster-id={cluster}", "--config", self._properties(node), *users]
            command = [*self._java, "kafka.tools.StorageTool", "format", *options]
            tools.append(subprocess.Popen(command, stdout=subprocess.DEVNULL))
        assert [tool.wait() for tool in tools] == [0] * len(tools)

    def _configuration(self, node):
        copies, is_alone = len(self.nodes), len(self.nodes) == 1
        listeners = {"PLAINTEXT": node} if node in self.nodes else {}
        if node == self._controller:
            listeners["CONTROLLER"] = "CONTROLLER"
        if is_alone:
            listeners |= {"SASL_SSL": "SASL_SSL", "SSL": "SSL"}
        roles = ["broker"] * (node in self.nodes) + ["controller"] * (node == self._controller)
        return (self._security() if is_alone else {}) | {
            "node.id": node,
            "process.roles": ",".join(roles),
            "log.dirs": self.directory / f"data-{node}",
            "listeners": ",".join(f"{n}://{self.address_of(at)}" for n, at in listeners.items()),
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,"
            "SSL:SSL,SASL_SSL:SASL_SSL",
            "controller.listener.names": "CONTROLLER",
            "controller.quorum.voters": f"{self._controller}@{self.address_of('CONTROLLER')}",
            "default.replication.factor": copies,
            "min.insync.replicas": min(2, copies),
            "offsets.topic.replication.factor": copies,
            "offsets.topic.num.partitions": copies,
            "transaction.state.log.replication.factor": copies,
            "transaction.state.log.min.isr": min(2, copies),
            "transaction.state.log.num.partitions": 1,
            # The rest only spare the tests' time and memory.
            "group.initial.rebalance.delay.ms": 0,
            "log.initial.task.delay.ms": 0,
            "log.retention.check.interval.ms": 500,
            "log.cleaner.backoff.ms": 500,
            "log.cleaner.dedupe.buffer.size": 4 << 20,
            "log.index.size.max.bytes": 1 << 20,
            "num.io.threads": 2,
            "num.network.threads": 1,
        }

    def _security(self):
        certificate = self.authority.issue_cert("127.0.0.1")
        key = serialization.load_pem_private_key(certificate.private_key_pem.bytes(), None)
        pkcs8 = key.private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.NoEncryption(),
        )
        (self.directory / "broker.pem").write_bytes(pkcs8 + certificate.cert_chain_pems[0].bytes())
        self.authority.cert_pem.write_to_path(self.directory / "authority.pem")
        logins = {
            "plain": _LOGIN.format("plain.Plain", f'user_worker="{PASSWORD}"'),
            "scram-sha-256": _LOGIN.format("scram.Scram", ""),
            "scram-sha-512": _LOGIN.format("scram.Scram", ""),
            # It takes unsigned tokens, and checks their subject and expiry.
            "oauthbearer": _LOGIN.format(
                "oauthbearer.OAuthBearer", 'unsecuredLoginStringClaim_sub="worker"'
            ),
        }
        return {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": "User:ANONYMOUS;User:worker",
            "ssl.keystore.type": "PEM",
            "ssl.keystore.location": self.directory / "broker.pem",
            "ssl.truststore.type": "PEM",
            "ssl.truststore.location": self.directory / "authority.pem",
            "ssl.principal.mapping.rules": "RULE:^.*$/worker/",
            "listener.name.ssl.ssl.client.auth": "required",
            "sasl.enabled.mechanisms": ",".join(logins).upper(),
            "listener.name.sasl_ssl.oauthbearer.connections.max.reauth.ms": 3_600_000,
            **{f"listener.name.sasl_ssl.{name}.sasl.jaas.config": v for name, v in logins.items()},
        }


def _archived_classes(directory):
    """The first process that needs the archive makes it, and any others wait."""
    with (JARS / ".archiving").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not _CLASSES.exists():
            made = directory / _CLASSES.name
            options = [*_FRUGAL, f"-XX:ArchiveClassesAtExit={made}"]
            with closing(ApacheKafka(directory / "archiving", java_options=options)) as cluster:
                cluster.stop(1)
            shutil.move(made, _CLASSES)
    return _CLASSES


def _lasting_port():
    """Below those that the system gives to clients, one of which could take it during a restart."""
    while True:
        port = random.SystemRandom().randrange(10_000, 32_000)
        with socket.socket() as probe, suppress(OSError):
            probe.bind(("127.0.0.1", port))
            return port


def _is_listening(process, port):
    assert process.poll() is None, "the broker ended"
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
