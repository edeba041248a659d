"""Makes a conda-forge environment without conda: rattler_create.py PREFIX SPEC..."""

import asyncio
import sys

from rattler import MatchSpec, VirtualPackage, VirtualPackageOverrides, install, solve


async def create(prefix: str, specs: list[str]) -> None:
    print("Solving", flush=True)
    machine = VirtualPackage.detect(VirtualPackageOverrides.from_env())
    # Only the lenient parser reads conda's `name=version=build`.
    wanted = [MatchSpec(spec, strict=False) for spec in specs]
    packages = await solve(["conda-forge"], wanted, virtual_packages=machine)
    print(f"Downloading and linking {len(packages)} packages", flush=True)
    await install(packages, prefix, execute_link_scripts=True, show_progress=False)


if __name__ == "__main__":
    asyncio.run(create(sys.argv[1], sys.argv[2:]))
