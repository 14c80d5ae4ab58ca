"""Times `trace stats` on floating car data of one and of ten million positions.

A thousand cars are on the road at once, each for ten minutes, on a grid of 10 by 10 km.
"""

import argparse
import random
import tempfile
from pathlib import Path

from measuring import PROGRAM, measure, print_row

CARS, TRIP_SECONDS, SIDE_METERS, BLOCK_METERS = 1000, 600, 10_000, 250
REST = 'angle="90.00" type="DEFAULT_VEHTYPE" speed="13.89" pos="5.10" lane="A3B3_0" slope="0.00"'


def write(path: Path, positions: int) -> None:
    draws = random.Random(1)
    trips: list[tuple[int, int, float, float]] = [(0, 0, 0.0, 0.0)] * CARS
    with path.open("w") as file:
        file.write("<!-- <configuration/> -->\n<fcd-export>\n")
        for second in range(positions // CARS):
            file.write(f'    <timestep time="{second}.00">\n')
            for car in range(CARS):
                age = (second + car) % TRIP_SECONDS
                if age == 0 or second == 0:
                    street = draws.randrange(0, SIDE_METERS, BLOCK_METERS)
                    speed = draws.choice([-1, 1]) * draws.uniform(8, 14)
                    trips[car] = (second * CARS + car, street, draws.uniform(0, SIDE_METERS), speed)
                name, street, start, speed = trips[car]
                along = abs((start + speed * age) % (2 * SIDE_METERS) - SIDE_METERS)
                x, y = (along, street) if car % 2 else (street, along)
                file.write(f'        <vehicle id="{name}" x="{x:.2f}" y="{y:.2f}" {REST}/>\n')
            file.write("    </timestep>\n")
        file.write("</fcd-export>\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default=PROGRAM)
    parser.add_argument("--positions", type=int, default=10**7, help="of the larger file")
    options = parser.parse_args()
    program = options.program
    print_row("positions", "file, MB", "`interpolate`", "encounters", "CPU seconds", "peak MB")
    print("|--:|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory(dir=".") as folder:
        path = Path(folder) / "cars.xml"
        for positions in [options.positions // 10, options.positions]:
            write(path, positions)
            for way in ["false", "true"]:
                flags = ["--json", "--range-meters=100", f"--interpolate={way}"]
                run = measure([program, "trace", "stats", str(path), *flags], path)
                sizes = f"{positions:,}", f"{path.stat().st_size / 1e6:,.0f}"
                costs = f"{run.cpu_seconds:.1f}", f"{run.peak_megabytes:.0f}"
                print_row(*sizes, way, f"{run.printed['encounters']:,}", *costs)


if __name__ == "__main__":
    main()
