import sqlite3, json
class Run:
    def __init__(self, db, id, devices=(), functions=()):
        self.db, self.id, self._devices = db, id, devices
        c = sqlite3.connect(db); self.status, self.digest, w = c.execute("select status, digest, warnings from runs where id=?", (id,)).fetchone(); c.close()
        self.warnings = json.loads(w)
class Store:
    def __init__(self, db): self.db = db
    def run(self, name): return Run(self.db, name)
class Sweep:
    def __init__(self, db, points, devices=(), functions=()): self.points = points
def open(db): return Store(db)
