"""The server that drones call. It lets in only those that prove who they are, and each speaks only for itself."""

import asyncio
import hmac
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import grpc

from graphfarm.runtime import wire
from graphfarm.runtime.interfaces import Launcher, Post
from graphfarm.runtime.trust import Trust
from graphfarm.scheduler.events import DroneConnected, DroneDisconnected, TaskAdvanced, TaskEnded
from graphfarm_proto import CHANNEL_OPTIONS, PROTOCOL
from graphfarm_proto.control_pb2 import Hello, Order, Report, Result
from graphfarm_proto.control_pb2_grpc import ControlServicer, add_ControlServicer_to_server

_HELLO_WITHIN = 10.0
_LARGEST_REPORT = 16 * 2**20


class Control(ControlServicer):
    def __init__(self, trust: Trust, launcher: Launcher, post: Post, on_result: Callable[[str, Result], None]) -> None:
        self._trust, self._launcher, self._post, self._on_result = trust, launcher, post, on_result
        self._lines: dict[str, asyncio.Queue[Order | None]] = {}
        self.addresses: dict[str, str] = {}  # where each drone serves its spools

    @asynccontextmanager
    async def listening(self, address: str) -> AsyncIterator[int]:
        """Gives the port."""
        options = dict(CHANNEL_OPTIONS) | {"grpc.max_receive_message_length": _LARGEST_REPORT}
        server = grpc.aio.server(options=list(options.items()))
        add_ControlServicer_to_server(self, server)
        port = server.add_secure_port(address, self._trust.server_credentials())
        await server.start()
        try:
            yield port
        finally:
            for line in self._lines.values():
                line.put_nowait(None)
            await server.stop(grace=0.5)

    def send(self, drone: str, order: Order) -> None:
        """An order to a drone that is away is dropped. The scheduler makes up for it when the drone is back."""
        if line := self._lines.get(drone):
            line.put_nowait(order)

    async def Work(
        self, reports: AsyncIterator[Report], context: grpc.aio.ServicerContext[Report, Order]
    ) -> AsyncIterator[Order]:
        hello = await self._admit(reports, context)
        if earlier := self._lines.get(hello.drone):
            earlier.put_nowait(None)
        line = self._lines[hello.drone] = asyncio.Queue()
        self.addresses[hello.drone] = hello.address
        self._post(self._connected(hello))
        listening = asyncio.create_task(self._listen_to(hello.drone, reports))
        listening.add_done_callback(lambda _: line.put_nowait(None))
        try:
            while order := await line.get():
                yield order
        finally:
            listening.cancel()
            if self._lines.get(hello.drone) is line:
                del self._lines[hello.drone]
                self._post(DroneDisconnected(hello.drone))

    async def _admit(self, reports: AsyncIterator[Report], context: grpc.aio.ServicerContext[Report, Order]) -> Hello:
        try:
            async with asyncio.timeout(_HELLO_WITHIN):
                hello = (await anext(reports, Report())).hello
                is_genuine = await self._launcher.verify(hello.drone, hello.token)
        except TimeoutError:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "the token could not be checked in time")
        if not is_genuine:
            await context.abort(grpc.StatusCode.PERMISSION_DENIED, "the token is not that of a booked drone")
        if hello.protocol != PROTOCOL:
            problem = f"the drone's image speaks protocol {hello.protocol}, the operator {PROTOCOL}; rebuild the image"
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, problem)
        return hello

    def _connected(self, hello: Hello) -> DroneConnected:
        if not hmac.compare_digest(hello.ticket, self._trust.ticket(hello.drone, hello.run)):
            return DroneConnected(hello.drone)
        running = wire.task_of(hello.running) if hello.HasField("running") else None
        return DroneConnected(hello.drone, hello.run, running, [wire.result_of(result) for result in hello.results])

    async def _listen_to(self, drone: str, reports: AsyncIterator[Report]) -> None:
        async for report in reports:
            if report.HasField("result"):
                self._on_result(drone, report.result)
                self._post(TaskEnded(drone, wire.result_of(report.result)))
            else:
                self._post(TaskAdvanced(drone, report.heartbeat.rows, wire.traffic_of(report.heartbeat.traffic)))
