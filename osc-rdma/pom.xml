<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>oriel-osc-rdma</artifactId>
  <description>The transports for the network: libfabric and UCX</description>

  <properties>
    <!-- It exports nothing. -->
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <test.conda>${user.home}/.cache/oriel/conda</test.conda>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-osc-api</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Only transport ucx needs it, so programs do not inherit it. -->
    <dependency>
      <groupId>org.openucx</groupId>
      <artifactId>jucx</artifactId>
      <version>${jucx.version}</version>
      <optional>true</optional>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <!-- The tests measure threads, through a module that this one does not read. -->
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <useModulePath>false</useModulePath>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>all</id>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-surefire-plugin</artifactId>
            <executions>
              <!-- A process loads one libfabric, so the newer one, gets a JVM of its own. -->
              <execution>
                <id>libfabric-2</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <includes>
                    <include>Ofi*Test</include>
                  </includes>
                  <reportNameSuffix>libfabric-2</reportNameSuffix>
                  <environmentVariables>
                    <ORIEL_LIBFABRIC>${test.conda}/libfabric/lib/libfabric.so.1</ORIEL_LIBFABRIC>
                  </environmentVariables>
                </configuration>
              </execution>
              <!-- Likewise the newer UCX. -->
              <execution>
                <id>newer-ucx</id>
                <goals>
                  <goal>test</goal>
                </goals>
                <configuration>
                  <includes>
                    <include>UcxContractTest</include>
                  </includes>
                  <reportNameSuffix>newer-ucx</reportNameSuffix>
                  <environmentVariables>
                    <ORIEL_UCX_LIBRARY>${test.conda}/ucx/lib</ORIEL_UCX_LIBRARY>
                  </environmentVariables>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <profile>
      <id>conda-elsewhere</id>
      <activation>
        <property>
          <name>env.ORIEL_TEST_CONDA</name>
        </property>
      </activation>
      <properties>
        <test.conda>${env.ORIEL_TEST_CONDA}</test.conda>
      </properties>
    </profile>
  </profiles>
</project>
