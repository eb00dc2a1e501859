<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>oriel-runtime</artifactId>
  <description>Jobs, communicators, messages, collectives, and the oriel command</description>

  <dependencies>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-osc-sm</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-osc-rdma</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Only the oriel command uses it, so programs do not inherit it. -->
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
      <optional>true</optional>
    </dependency>
  </dependencies>

  <profiles>
    <profile>
      <id>command</id>
      <activation>
        <property>
          <name>oriel.work</name>
        </property>
      </activation>
      <build>
        <plugins>
          <plugin>
            <artifactId>maven-dependency-plugin</artifactId>
            <version>3.11.0</version>
            <executions>
              <execution>
                <phase>package</phase>
                <goals>
                  <goal>copy-dependencies</goal>
                </goals>
                <configuration>
                  <includeArtifactIds>picocli</includeArtifactIds>
                  <outputDirectory>${oriel.work}/lib/cli</outputDirectory>
                </configuration>
              </execution>
            </executions>
          </plugin>
        </plugins>
      </build>
    </profile>
  </profiles>
</project>
