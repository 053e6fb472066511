<?xml version="1.0" encoding="UTF-8"?>
<qcgJob appId="climate">
  <task taskId="prepare">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>8</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT25M</periodDuration></time><behaviour name="cpu"><value>35</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT60M</executionDuration></executionTime>
  </task>
  <task taskId="ocean">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>32</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT10M</periodDuration></time><behaviour name="cpu"><value>20</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT85M</periodDuration></time><behaviour name="cpu"><value>95</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT10M</periodDuration></time><behaviour name="cpu"><value>30</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT150M</executionDuration></executionTime>
    <workflow><parent>prepare</parent></workflow>
  </task>
  <task taskId="air">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>24</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT10M</periodDuration></time><behaviour name="cpu"><value>20</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT50M</periodDuration></time><behaviour name="cpu"><value>90</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT10M</periodDuration></time><behaviour name="cpu"><value>30</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT120M</executionDuration></executionTime>
    <workflow><parent>prepare</parent></workflow>
  </task>
  <task taskId="ice">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>8</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT45M</periodDuration></time><behaviour name="cpu"><value>80</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT60M</executionDuration></executionTime>
    <workflow><parent>prepare</parent></workflow>
  </task>
  <task taskId="couple">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>48</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT15M</periodDuration></time><behaviour name="cpu"><value>40</value></behaviour></resourceConsumption>
      <resourceConsumption><time><periodDuration>PT40M</periodDuration></time><behaviour name="cpu"><value>100</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT90M</executionDuration></executionTime>
    <workflow><parent>ocean</parent><parent>air</parent><parent>ice</parent></workflow>
  </task>
  <task taskId="plots">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>8</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT20M</periodDuration></time><behaviour name="cpu"><value>50</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT30M</executionDuration></executionTime>
    <workflow><parent>couple</parent></workflow>
  </task>
  <task taskId="archive">
    <requirements><resourceRequirements><computingResource><hostParameter name="cpucount"><value>4</value></hostParameter></computingResource></resourceRequirements></requirements>
    <execution><resourceConsumptionProfile>
      <resourceConsumption><time><periodDuration>PT35M</periodDuration></time><behaviour name="cpu"><value>10</value></behaviour></resourceConsumption>
    </resourceConsumptionProfile></execution>
    <executionTime><executionDuration>PT60M</executionDuration></executionTime>
    <workflow><parent>couple</parent></workflow>
  </task>
</qcgJob>
