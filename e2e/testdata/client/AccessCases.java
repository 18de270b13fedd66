import java.security.PrivilegedExceptionAction;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.records.ApplicationAccessType;
import org.apache.hadoop.yarn.api.records.QueueACL;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** ACLs. The group staff, which has ann, may submit to the queue default; ops, which has olga, administers the cluster. */
final class AccessCases {
  private AccessCases() {}

  private interface Work {
    void by(Site site) throws Exception;
  }

  private static void as(String user, Site site, Work work) throws Exception {
    UserGroupInformation.createRemoteUser(user).doAs((PrivilegedExceptionAction<Void>) () -> {
      try (Site own = new Site(site.confDir.toString(), List.of())) {
        work.by(own);
      }
      return null;
    });
  }

  public static void applications(Site site) throws Exception {
    as("ann", site, ann -> {
      Job job = ann.job();
      job.submission.getAMContainerSpec().setApplicationACLs(Map.of(ApplicationAccessType.VIEW_APP, "cy"));
      job.submit().register();
      Expect.that(ann.client.getQueueAclsInfo().stream().anyMatch(queue -> queue.getQueueName().equals("root.default")
          && queue.getUserAcls().equals(List.of(QueueACL.SUBMIT_APPLICATIONS))), "ann's rights are not listed");
      as("bob", site, bob -> {
        Expect.mentions(Expect.refusal(YarnException.class, bob.job()::submit), "AccessControlException", "acl_submit_applications");
        Expect.mentions(bob.yarn("application", "-status", job.id), "User : ann", "AM Host : N/A");
        Expect.mentions(Expect.refusal(YarnException.class, () -> bob.client.getContainers(job.attempt(1))), "VIEW_APP");
      });
      as("cy", site, cy -> {
        Expect.same("the AM's port", cy.client.getApplicationReport(job.id).getRpcPort(), Master.RPC_PORT);
        Expect.mentions(Expect.refusal(YarnException.class, () -> cy.client.killApplication(job.id)), "MODIFY_APP");
      });
      as("olga", site, olga -> olga.client.killApplication(job.id));
    });
  }

  public static void administrators(Site site) throws Exception {
    Work refused = user -> Expect.mentions(user.refusal("rmadmin", "-refreshQueues"), "AccessControlException", "yarn.admin.acl");
    Work allowed = user -> user.yarn("rmadmin", "-refreshQueues");
    as("bob", site, refused);
    site.set("core-site.xml", "hadoop.user.group.static.mapping.overrides", "ann=staff;bob=ops;olga=ops");
    as("olga", site, olga -> olga.yarn("rmadmin", "-refreshUserToGroupsMappings"));
    Expect.mentions(site.yarn("rmadmin", "-getGroups", "bob"), "bob : ops");
    as("bob", site, allowed);

    site.set("yarn-site.xml", YarnConfiguration.YARN_ADMIN_ACL, "ann");
    as("bob", site, bob -> bob.yarn("rmadmin", "-refreshAdminAcls"));
    as("bob", site, refused);
    as("ann", site, allowed);
  }
}
