"""The server's Prometheus metrics. No label's value comes from a request."""

from collections.abc import Sequence

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, disable_created_metrics

from ...types import Record


class Metrics:
    def __init__(self) -> None:
        disable_created_metrics()
        self.registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)

        def counter(name: str, meaning: str, *labels: str) -> Counter:
            return Counter(name, meaning, labels, namespace="clusterlink", registry=registry)

        def gauge(name: str, meaning: str) -> Gauge:
            return Gauge(name, meaning, namespace="clusterlink", registry=registry)

        def histogram(name: str, meaning: str, *labels: str) -> Histogram:
            return Histogram(name, meaning, labels, namespace="clusterlink", registry=registry)

        self._requests = counter("requests", "Requests answered.", "route", "status")
        self._seconds = histogram("request_seconds", "Time from a request's headers to its answer.", "route")
        self._documents = counter("documents", "Documents linked.")
        mentions = counter("mentions", "Mentions in those documents.", "outcome")
        self._linked, self._unlinked = mentions.labels("linked"), mentions.labels("unlinked")
        self.queue = gauge("queue_requests", "Requests that are being read, wait or are being worked on.")
        self.entities = gauge("kb_entities", "Entities of the KB in use.")
        self.reloads = counter("reloads", "Changes to the KB or the model that were taken up.")
        self.reload_failed = gauge("reload_failed", "1 while the KB or the model on disk does not open.")
        self.save_seconds = histogram("stream_save_seconds", "Time to store the stream.")

    def count_request(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route, status).inc()
        self._seconds.labels(route).observe(seconds)

    def count_records(self, records: Sequence[Record]) -> None:
        are_linked = [bool(span.get("kb_id")) for record in records for span in record["spans"]]
        self._documents.inc(len(records))
        self._linked.inc(linked := sum(are_linked))
        self._unlinked.inc(len(are_linked) - linked)
