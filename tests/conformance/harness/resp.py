"""What the two systems on Redis servers share: their settings for the disk, and an operator's commands."""

import asyncio

from .network import SERVER_HOST

# Lines of redis.conf.
PERSISTENCE: dict[str, list[str]] = {
    "none": ['save ""'],
    "rdb": [],
    "aof-everysec": ['save ""', "appendonly yes", "appendfsync everysec"],
    "aof-always": ['save ""', "appendonly yes", "appendfsync always"],
}
DELETE_IF_EQUAL = "if redis.call('get', KEYS[1]) == ARGV[1] then redis.call('del', KEYS[1]) end"


async def command(port: int, *words: str) -> str:
    """The whole reply, as it was sent."""
    reader, writer = await asyncio.open_connection(SERVER_HOST, port)
    try:
        strings = "".join(f"${len(word)}\r\n{word}\r\n" for word in words)
        writer.write(f"*{len(words)}\r\n{strings}".encode())
        writer.write_eof()
        return (await reader.read()).decode()
    finally:
        writer.close()


async def delete_lock(port: int, value: str) -> None:
    await command(port, "EVAL", DELETE_IF_EQUAL, "1", "lock", value)
