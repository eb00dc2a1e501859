<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>oriel-bench</artifactId>
  <description>oriel bench; and, as test sources that do not ship, the JMH benchmarks</description>

  <properties>
    <jmh.version>1.37</jmh.version>
    <!-- It is part of the command, and no library. -->
    <maven.install.skip>true</maven.install.skip>
    <maven.javadoc.skip>true</maven.javadoc.skip>
    <maven.source.skip>true</maven.source.skip>
    <skipTests>true</skipTests>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-mpi</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-metrics</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>${picocli.version}</version>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <executions>
          <execution>
            <id>examples</id>
            <phase>compile</phase>
            <goals>
              <goal>compile</goal>
            </goals>
            <configuration>
              <compileSourceRoots>
                <root>${project.basedir}/../examples</root>
              </compileSourceRoots>
              <includes>
                <include>BreadthFirstSearch.java</include>
                <include>HashTable.java</include>
                <include>MatrixMultiply.java</include>
                <include>Stencil.java</include>
              </includes>
            </configuration>
          </execution>
          <execution>
            <id>default-testCompile</id>
            <configuration>
              <annotationProcessorPaths combine.children="append">
                <path>
                  <groupId>org.openjdk.jmh</groupId>
                  <artifactId>jmh-generator-annprocess</artifactId>
                  <version>${jmh.version}</version>
                </path>
              </annotationProcessorPaths>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <!-- Runs JMH with the given arguments: mvn -q package -DskipTests -Djmh='KernelBenchmark -prof gc' -->
    <profile>
      <id>jmh</id>
      <activation>
        <property>
          <name>jmh</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-toolchains-plugin</artifactId>
            <configuration>
              <!-- Select a toolchain even if Maven runs on JDK 25; with none, "java" is whatever the PATH has. -->
              <useJdk>Never</useJdk>
            </configuration>
          </plugin>
          <plugin>
            <groupId>org.codehaus.mojo</groupId>
            <artifactId>exec-maven-plugin</artifactId>
            <version>3.6.4</version>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>exec</goal>
                </goals>
                <configuration>
                  <executable>java</executable>
                  <classpathScope>test</classpathScope>
                  <commandlineArgs>${test.jvm.flags} -cp %classpath org.openjdk.jmh.Main -foe true ${jmh}</commandlineArgs>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
