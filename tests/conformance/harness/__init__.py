"""Plays locksim scenarios on real Redis, ZooKeeper and etcd, and holds the model to what they did."""
