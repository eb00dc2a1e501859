<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>oriel-dist</artifactId>
  <packaging>pom</packaging>
  <description>The oriel command with all its jars</description>

  <properties>
    <!-- bin/oriel builds the same layout as a folder. -->
    <dist.format>tar.gz</dist.format>
    <maven.install.skip>true</maven.install.skip>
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
    </dependency>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-bench</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.openucx</groupId>
      <artifactId>jucx</artifactId>
      <version>${jucx.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-assembly-plugin</artifactId>
        <version>3.8.0</version>
        <executions>
          <execution>
            <phase>package</phase>
            <goals>
              <goal>single</goal>
            </goals>
            <configuration>
              <descriptors>
                <descriptor>layout.xml</descriptor>
              </descriptors>
              <formats>
                <format>${dist.format}</format>
              </formats>
              <finalName>oriel-${project.version}</finalName>
              <appendAssemblyId>false</appendAssemblyId>
              <attach>false</attach>
              <tarLongFileMode>posix</tarLongFileMode>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
