<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <groupId>io.oriel</groupId>
  <artifactId>oriel-parent</artifactId>
  <version>0.2.0</version>
  <packaging>pom</packaging>
  <name>Oriel</name>
  <description>MPI-3 one-sided communication for the JVM</description>
  <licenses>
    <license>
      <name>Apache-2.0</name>
      <url>https://www.apache.org/licenses/LICENSE-2.0</url>
    </license>
  </licenses>

  <!-- Each module depends only on those above it. -->
  <modules>
    <module>datatype</module>
    <module>ops</module>
    <module>osc-api</module>
    <module>osc-sm</module>
    <module>osc-rdma</module>
    <module>runtime</module>
    <module>mpi</module>
    <module>metrics</module>
    <module>check</module>
    <module>launcher</module>
    <module>tests</module>
    <module>bench</module>
    <!-- These two have no code. -->
    <module>bom</module>
    <module>dist</module>
  </modules>

  <properties>
    <maven.compiler.release>25</maven.compiler.release>
    <project.build.sourceEncoding>UTF-8</project.build.sourceEncoding>
    <jucx.version>1.18.1</jucx.version>
    <picocli.version>4.7.7</picocli.version>
    <junit.version>5.14.5</junit.version>
    <!-- What a quick test run leaves out. The profile "all" takes it back in. -->
    <excludedGroups>slow</excludedGroups>
    <test.excludedRuns>[58] ranks.*|.*, (sm-no-copy|two-hosts|two hosts, (ucx|NIC.*|sockets.*)|ucx, optimised|faulty ucx)</test.excludedRuns>
    <test.all>false</test.all>
    <test.jvm.flags>--enable-native-access=ALL-UNNAMED --add-modules jdk.incubator.vector</test.jvm.flags>
    <!-- Ordinals index tables and travel in messages, which is safe because all ranks run one version;
         and ranks that share a core have to yield to each other. -->
    <errorprone>-Xplugin:ErrorProne -Xep:EnumOrdinal:OFF -Xep:ThreadPriorityCheck:OFF -XepExcludedPaths:.*/generated-(test-)?sources/.*</errorprone>
    <nullaway>-Xep:NullAway:ERROR -XepOpt:NullAway:AnnotatedPackages=io.oriel,mpi -XepOpt:NullAway:JSpecifyMode=true</nullaway>
  </properties>

  <dependencies>
    <dependency>
      <groupId>org.jspecify</groupId>
      <artifactId>jspecify</artifactId>
      <version>1.0.1</version>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <version>${junit.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <pluginManagement>
      <plugins>
        <plugin>
          <artifactId>maven-clean-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-resources-plugin</artifactId>
          <version>3.5.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-compiler-plugin</artifactId>
          <version>3.16.0</version>
          <configuration>
            <compilerArgs>
              <!-- Qualified exports name modules that are built later; FFM and the Vector API are the point. -->
              <arg>-Xlint:all,-module,-exports,-restricted,-incubating,-processing,-try</arg>
              <!-- Linking a dynamic concatenation costs each rank milliseconds at start-up. -->
              <arg>-XDstringConcat=inline</arg>
            </compilerArgs>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-jar-plugin</artifactId>
          <version>3.5.1</version>
          <configuration>
            <archive>
              <manifest>
                <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
              </manifest>
            </archive>
          </configuration>
        </plugin>
        <plugin>
          <artifactId>maven-install-plugin</artifactId>
          <version>3.2.0</version>
        </plugin>
        <plugin>
          <artifactId>maven-surefire-plugin</artifactId>
          <version>3.5.5</version>
          <configuration>
            <argLine>${test.jvm.flags}</argLine>
            <useModulePath>false</useModulePath>
            <trimStackTrace>false</trimStackTrace>
            <systemPropertyVariables>
              <oriel.version>${project.version}</oriel.version>
              <oriel.test.all>${test.all}</oriel.test.all>
              <oriel.excludedRuns>${test.excludedRuns}</oriel.excludedRuns>
            </systemPropertyVariables>
          </configuration>
        </plugin>
        <plugin>
          <groupId>com.diffplug.spotless</groupId>
          <artifactId>spotless-maven-plugin</artifactId>
          <version>3.11.0</version>
          <configuration>
            <java>
              <includes>
                <include>src/*/java/**/*.java</include>
                <include>src/test/project/**/*.java</include>
                <include>examples/*.java</include>
                <include>examples/spark/src/**/*.java</include>
              </includes>
              <palantirJavaFormat>
                <version>2.103.0</version>
              </palantirJavaFormat>
            </java>
          </configuration>
        </plugin>
      </plugins>
    </pluginManagement>
    <plugins>
      <plugin>
        <artifactId>maven-toolchains-plugin</artifactId>
        <version>3.3.0</version>
        <executions>
          <execution>
            <goals>
              <goal>select-jdk-toolchain</goal>
            </goals>
            <configuration>
              <version>[25,)</version>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <!-- After package, so that only mvn install pays for them. -->
      <plugin>
        <artifactId>maven-source-plugin</artifactId>
        <version>3.4.0</version>
        <executions>
          <execution>
            <phase>verify</phase>
            <goals>
              <goal>jar-no-fork</goal>
            </goals>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-javadoc-plugin</artifactId>
        <version>3.12.0</version>
        <executions>
          <execution>
            <phase>verify</phase>
            <goals>
              <goal>jar</goal>
            </goals>
            <configuration>
              <doclint>all,-missing</doclint>
              <quiet>true</quiet>
              <detectOfflineLinks>false</detectOfflineLinks>
              <additionalJOptions>
                <option>-J-XX:TieredStopAtLevel=1</option>
                <option>-J-XX:+UseSerialGC</option>
              </additionalJOptions>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- The tests of bin/test with the option "all". -->
    <profile>
      <id>all</id>
      <properties>
        <excludedGroups>none</excludedGroups>
        <test.excludedRuns>none</test.excludedRuns>
        <test.all>true</test.all>
      </properties>
    </profile>
    <!-- Spotless and Error Prone on all code, NullAway on the source. -->
    <profile>
      <id>checks</id>
      <build>
        <plugins>
          <plugin>
            <groupId>com.diffplug.spotless</groupId>
            <artifactId>spotless-maven-plugin</artifactId>
            <executions>
              <execution>
                <phase>validate</phase>
                <goals>
                  <goal>check</goal>
                </goals>
              </execution>
            </executions>
          </plugin>
          <plugin>
            <artifactId>maven-compiler-plugin</artifactId>
            <configuration>
              <compilerArgs combine.children="append">
                <arg>-Werror</arg>
                <arg>-XDcompilePolicy=simple</arg>
                <arg>-XDaddTypeAnnotationsToSymbol=true</arg>
                <arg>--should-stop=ifError=FLOW</arg>
              </compilerArgs>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>com.google.errorprone</groupId>
                  <artifactId>error_prone_core</artifactId>
                  <version>2.50.0</version>
                </path>
                <path>
                  <groupId>com.uber.nullaway</groupId>
                  <artifactId>nullaway</artifactId>
                  <version>0.14.4</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
            <executions>
              <execution>
                <id>default-compile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} ${nullaway}</arg>
                  </compilerArgs>
                </configuration>
              </execution>
              <execution>
                <id>default-testCompile</id>
                <configuration>
                  <compilerArgs combine.children="append">
                    <arg>${errorprone} -Xep:NullAway:OFF</arg>
                  </compilerArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
    <!-- Later versions of the plugin run the jar tool of Maven's own JDK, which cannot read a newer module descriptor. -->
    <profile>
      <id>maven-on-an-older-jdk</id>
      <activation>
        <jdk>(,25)</jdk>
      </activation>
      <build>
        <pluginManagement>
          <plugins>
            <plugin>
              <artifactId>maven-jar-plugin</artifactId>
              <version>3.1.0</version>
            </plugin>
          </plugins>
        </pluginManagement>
      </build>
    </profile>
    <!-- The build of bin/oriel. It keeps out of the target folders, so that it can run beside any other build. -->
    <profile>
      <id>command</id>
      <activation>
        <property>
          <name>oriel.work</name>
        </property>
      </activation>
      <build>
        <directory>${oriel.work}/${project.artifactId}</directory>
      </build>
    </profile>
  </profiles>
</project>
