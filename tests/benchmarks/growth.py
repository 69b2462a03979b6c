"""How HighVRAM's own times change with ten times the data."""

import json
import random
import statistics
from contextlib import ExitStack

from tests.benchmarks import data
from tests.benchmarks.clients import Client, crowd, submit_and_accept
from tests.benchmarks.versus import new_site, ours, settle

TURNS = 15


def _turning(options, turn):
    return options[turn % len(options)]


def first_views(turn):
    """Where a filter has few values, a second one that all records pass keeps the question new."""
    new = f"parameters_max={1000 + turn}"
    queries = {
        "backend": f"backend={_turning(data.BACKENDS, turn)}&{new}",
        "quantization": f"quantization={_turning(data.QUANTIZATIONS, turn)}&{new}",
        "test": f"test={_turning(['pp512', 'tg128'], turn)}@d{turn // 2 * 4096}",
        "depth": f"depth={turn % 12 * 4096}&{new}",
        "build": f"build={5000 + 311 * turn}",
        "memory": f"memory={_turning([24, 32, 16, 12, 48, 96, 8, 80], turn)}&{new}",
        "parameters": f"parameters_min={turn + 1}&parameters_max={8 * turn + 8}",
        "collection": f"collection={_turning(data.COLLECTIONS, turn)}",
        "upstream": f"upstream={_turning(['current', 'removed'], turn)}&{new}",
    }
    views = {f"The first view by {name}": ("/", query) for name, query in queries.items()}
    # The search box makes a filter of a card's name, but not of a model's or a runtime's.
    apart = f"{data.MODELS[turn].split()[0]} {_turning(data.RUNTIMES, turn)}"
    return views | {
        "The first view of a search for a model's name": ("/", f"q={data.MODELS[turn]}"),
        "The first view of a search for words of two fields": ("/", f"q={apart}"),
        "The table's first view": ("/table/", f"model={data.MODELS[turn + 20]}"),
    }


class Running:
    def __init__(self, site, observations):
        self.site, self.observations = site, observations
        self.tokens = [site.token(role, role) for role in ("contributor", "moderator")]
        site.serve()
        self.reader, self.chance = Client(site.port), random.Random("growth")
        self.writers = [Client(site.port, token) for token in self.tokens]
        self.records = self.reader.json("/api/v1/records/?after=v&limit=500")["results"]

    def times(self, turn):
        """Each read follows a write, so nothing that was cached is still good."""
        submitting, deciding = submit_and_accept(self.chance, *self.writers)
        record, card = self.chance.choice(self.records), data.HARDWARE[turn % 10]
        reads = {
            "A JSON page": f"/api/v1/records/?hardware={card}&metric=generation",
            "A deep JSON page": f"/api/v1/records/?after={record['id']}",
            "A search for an author": f"/api/v1/records/?q={record['source']['author']}",
            "A search for common words": f"/api/v1/records/?q=llama {card}",
            "The browse page": "/",
            "The browse page, filtered": f"/?hardware={data.HARDWARE[0]}",
            "The browse page, searched": "/?q=llama",
            "A filter's first view": f"/?model={data.MODELS[turn]}",
            "A search's first view": f"/?q={data.HARDWARE[turn].partition(' ')[2]}",
            "A record's page": f"/records/{record['id']}/",
            "A proof": f"/api/v1/log/{self.chance.randrange(self.observations)}/proof",
            "The gaps page": "/gaps/",
        }
        reads |= {name: f"{path}?{query}" for name, (path, query) in first_views(turn).items()}
        reads |= {"The table": "/table/", "The table, filtered": f"/table/?model={data.MODELS[8]}"}
        found = {name: self.reader.ask(path)[1] for name, path in reads.items()}
        return found | {"A submission": submitting, "A decision": deciding}


def _requests(small, large):
    turns = [(small.times(turn), large.times(turn)) for turn in range(TURNS + 2)][2:]  # the first two warm up
    for name in turns[0][0]:
        before, after = (statistics.median(turn[side][name] for turn in turns) for side in (0, 1))
        print(
            f"| {name} | {before * 1000:.1f} ms | {after * 1000:.1f} ms | {after / before:.2f}× | |",
            flush=True,
        )


def _then_settled(site, work, *args):
    measured = ours(site, work, *args)
    settle(site)
    return measured


def grow(folder, postgres, files):
    print(f"| Work | {' | '.join(f'{size:,}' for size in files)} | Growth | Memory |\n|---|---|---|---|---|")
    sites = {size: new_site(folder / f"site-{size}", postgres) for size in files}
    for site in sites.values():
        site.run("init")
    for work in ("load", "verify", "export", "rebuild"):
        arguments = {
            size: {"load": [files[size]], "export": [folder / "export.zip"]}.get(work, []) for size in files
        }
        small, large = (_then_settled(site, work, *arguments[size]) for size, site in sites.items())
        times = f"{small['seconds']:.1f} s | {large['seconds']:.1f} s | {large['seconds'] / small['seconds']:.1f}×"
        print(f"| `{work}` | {times} | {large['megabytes']:.0f} MB |", flush=True)
    for site in sites.values():
        _then_settled(site, "collect")
    with ExitStack() as stack:
        small, large = (Running(stack.enter_context(site), size) for size, site in sites.items())
        _requests(small, large)
        for running in (small, large):
            ids = [record["id"] for record in running.records]
            rate, p99, errors = crowd(running.site.port, *running.tokens, ids)
            print(
                f"\n32 clients at {running.observations:,}: {rate:.0f} requests/s, p99 {p99 * 1000:.0f} ms, "
                f"{len(errors)} errors. {errors[0] if errors else ''}",
                flush=True,
            )


def queue(folder, postgres, sizes=(100, 10_000)):
    with ExitStack() as stack:
        moderators = []
        for size in sizes:
            site = stack.enter_context(new_site(folder / f"queue-{size}", postgres))
            chance, file = random.Random(size), folder / "queue.jsonl"
            file.write_text("".join(json.dumps(data.a_source(chance, 2)) + "\n" for _ in range(size)))
            site.run("init")
            site.run("load", file)
            settle(site)
            moderators.append(Client(site.port))
            moderators[-1].headers["Cookie"] = ours(site, "session")["cookie"]
            site.serve()
        turns = [[client.ask("/admin/reviews/item/")[1] for client in moderators] for _ in range(2 * TURNS)]
    few, many = (statistics.median(side) * 1000 for side in zip(*turns, strict=True))
    print(f"\nThe queue page: {few:.0f} ms with {sizes[0]:,} waiting items, {many:.0f} ms with {sizes[1]:,}.")
