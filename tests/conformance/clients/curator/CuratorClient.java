import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.util.List;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.framework.recipes.locks.InterProcessMutex;
import org.apache.curator.framework.state.ConnectionState;
import org.apache.curator.retry.RetryForever;
import org.apache.zookeeper.ClientCnxn;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.ConnectStringParser;
import org.apache.zookeeper.client.HostProvider;
import org.apache.zookeeper.client.StaticHostProvider;
import org.apache.zookeeper.data.Stat;

/**
 * A lock client on Curator's InterProcessMutex, driven by the line protocol of harness/client.py.
 *
 * <p>Usage: CuratorClient SESSION_TIMEOUT_MS CONNECT_STRING WANTS_TOKEN
 */
public final class CuratorClient {
  private static final String LOCK_PATH = "/lock";

  /** The stock client, with two things that it keeps to itself made readable. */
  private static final class Handle extends ZooKeeper {
    Handle(String hosts, int timeoutMs, Watcher watcher, HostProvider order) throws IOException {
      super(hosts, timeoutMs, watcher, false, order);
    }

    InetSocketAddress server() {
      return (InetSocketAddress) testableRemoteSocketAddress();
    }

    /** Every request but a ping takes the next xid, from 1. */
    int requestsSent() throws ReflectiveOperationException {
      Field xid = ClientCnxn.class.getDeclaredField("xid");
      xid.setAccessible(true);
      return xid.getInt(cnxn) - 1;
    }
  }

  private static final class Mutex extends InterProcessMutex {
    Mutex(CuratorFramework curator) {
      super(curator, LOCK_PATH);
    }

    String node() {
      return getLockPath();
    }
  }

  private final int timeoutMs;
  private final String hosts;
  private final boolean wantsToken;
  private CuratorFramework curator;
  private Mutex mutex;
  private volatile Handle handle;
  private volatile int requestsOfOldHandles;
  private volatile boolean held;

  private CuratorClient(String[] args) {
    timeoutMs = Integer.parseInt(args[0]);
    hosts = args[1];
    wantsToken = Boolean.parseBoolean(args[2]);
  }

  /** The stock shuffled host list; for a particular first server, a shuffle that begins with it. */
  private HostProvider hostOrder(String via) {
    List<InetSocketAddress> addresses = new ConnectStringParser(hosts).getServerAddresses();
    for (long seed = System.nanoTime();; seed++) {
      InetSocketAddress first = new StaticHostProvider(addresses, seed).next(0);
      if (via.equals("any") || via.endsWith(":" + first.getPort())) {
        return new StaticHostProvider(addresses, seed);
      }
    }
  }

  private ZooKeeper newHandle(Watcher watcher, String via) throws Exception {
    boolean first = handle == null;
    if (!first) {
      requestsOfOldHandles = requestsSent();
    }
    handle = new Handle(hosts, timeoutMs, watcher, hostOrder(first ? via : "any"));
    return handle;
  }

  private int requestsSent() throws ReflectiveOperationException {
    return requestsOfOldHandles + handle.requestsSent();
  }

  private void onState(ConnectionState state) {
    System.out.println("note " + state);
    InetSocketAddress server = handle.server();
    if (state.isConnected() && server != null) {
      System.out.println("server " + server.getHostString() + ":" + server.getPort());
    } else if (!state.isConnected() && held) {
      held = false;
      System.out.println("lost");
    }
  }

  private String open(String via) throws Exception {
    curator = CuratorFrameworkFactory.builder()
                  .connectString(hosts)
                  .sessionTimeoutMs(timeoutMs)
                  .retryPolicy(new RetryForever(100))
                  .ensembleTracker(false)
                  .zookeeperFactory((connect, timeout, watcher, readOnly) -> newHandle(watcher, via))
                  .build();
    curator.getConnectionStateListenable().addListener((client, state) -> onState(state));
    curator.start();
    curator.blockUntilConnected();
    try {
      curator.create().forPath(LOCK_PATH);
    } catch (KeeperException.NodeExistsException expected) {
      // Another client was first.
    }
    // Loads the recipe's classes now, so that the first timed acquire does not.
    InterProcessMutex warmUp = new InterProcessMutex(curator, "/warm-up-" + handle.getSessionId());
    warmUp.acquire();
    warmUp.release();
    mutex = new Mutex(curator);
    return "opened " + handle.getSessionTimeout() / 1000.0;
  }

  private String acquire() throws Exception {
    int before = requestsSent();
    try {
      mutex.acquire();
    } catch (KeeperException error) {
      return "failed " + (requestsSent() - before) + " " + error.code();
    }
    held = true;
    int requests = requestsSent() - before;
    System.out.println("claim " + mutex.node());
    // The recipe does not return the node's czxid: it costs one more request.
    Stat stat = wantsToken ? curator.checkExists().forPath(mutex.node()) : null;
    return "granted " + requests + (stat == null ? "" : " " + stat.getCzxid());
  }

  private String release() throws Exception {
    held = false;
    try {
      mutex.release();
    } catch (KeeperException error) {
      System.out.println("note release: " + error.code());
    }
    return "released";
  }

  public static void main(String[] args) throws Exception {
    CuratorClient client = new CuratorClient(args);
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    System.out.println("started");
    for (String line = input.readLine(); line != null; line = input.readLine()) {
      String[] words = line.split(" ");
      switch (words[0]) {
        case "open" -> System.out.println(client.open(words[1]));
        case "acquire" -> System.out.println(client.acquire());
        case "check" -> System.out.println("checked " + client.held);
        case "release" -> System.out.println(client.release());
        case "close" -> {
          client.curator.close();
          System.exit(0);
        }
        default -> throw new IllegalArgumentException(line);
      }
    }
    System.exit(0);
  }
}
