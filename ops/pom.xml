<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.oriel</groupId>
    <artifactId>oriel-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>oriel-ops</artifactId>
  <description>The operation table and its vector, scalar and atomic kernels</description>

  <dependencies>
    <dependency>
      <groupId>io.oriel</groupId>
      <artifactId>oriel-datatype</artifactId>
      <version>${project.version}</version>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <!-- Only tests are affected: they count allocations with jdk.management, which the module does not read. -->
          <useModulePath>false</useModulePath>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
