import java.io.File;
import java.net.InetSocketAddress;
import org.apache.hadoop.hive.conf.HiveConf;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.TUGIBasedProcessor;
import org.apache.hadoop.hive.metastore.txn.TxnDbUtil;
import org.apache.hadoop.hive.thrift.TUGIContainingTransport;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** Hive's own metastore on a port of 127.0.0.1. Hive 2.3's main() would bind every address. */
public class HiveMetastore {
  public static void main(String[] arguments) throws Exception {
    boolean isNew = !new File("db").exists();
    var conf = new HiveConf(HiveMetaStore.HMSHandler.class);
    var handler = HiveMetaStore.newRetryingHMSHandler("metastore", conf, false);
    if (isNew) {
      TxnDbUtil.prepDb(conf); // makes the tables of locks, which commits need
    }
    var address = new InetSocketAddress("127.0.0.1", Integer.parseInt(arguments[0]));
    var settings =
        new TThreadPoolServer.Args(new TServerSocket(address))
            .processor(new TUGIBasedProcessor<>(handler))
            .transportFactory(new TUGIContainingTransport.Factory());
    new TThreadPoolServer(settings).serve();
  }
}
