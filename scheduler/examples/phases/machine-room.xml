<?xml version="1.0" encoding="UTF-8"?>
<environment>
  <description>Three racks of four nodes that can slow down and switch off.</description>
  <resources>
    <computingResource class="DataCenter" name="room">
      <parameter name="cooling"><property name="inletTemperature"><value>22</value></property><property name="cop"><value>4</value></property></parameter>
      <computingResource class="Rack" name="rack" count="3">
        <profile><powerProfile>
          <energyEstimationPlugin><name>example.energy.DefaultEnergyEstimationPlugin</name></energyEstimationPlugin>
          <powerStates><powerState><name>ON</name><powerUsage>60</powerUsage></powerState></powerStates>
        </powerProfile></profile>
        <computingResource class="ComputingNode" name="node" count="4"><templateId>server</templateId></computingResource>
      </computingResource>
    </computingResource>
    <scheduler class="Cluster" name="cluster">
      <managedComputingResources><resourceName>room</resourceName></managedComputingResources>
    </scheduler>
  </resources>
  <templates>
    <computingResourceTemplate class="ComputingNode" name="server">
      <resourceUnit class="memory"><amount unit="MB">65536</amount></resourceUnit>
      <profile>
        <powerProfile>
          <energyEstimationPlugin><name>example.energy.ComputingNodeEnergyEstimationPlugin</name></energyEstimationPlugin>
          <powerStates>
            <powerState><name>ON</name><powerUsage>70</powerUsage><transition><to>OFF</to><powerUsage>110</powerUsage><time>60</time></transition></powerState>
            <powerState><name>OFF</name><powerUsage>8</powerUsage><transition><to>ON</to><powerUsage>160</powerUsage><time>240</time></transition></powerState>
          </powerStates>
        </powerProfile>
        <airThroughputProfile><airThroughputStates>
          <airThroughputState><name>SLOW</name><value unit="m3/s">0.014</value><powerUsage>6</powerUsage></airThroughputState>
          <airThroughputState><name>FAST</name><value unit="m3/s">0.021</value><powerUsage>24</powerUsage></airThroughputState>
        </airThroughputStates></airThroughputProfile>
      </profile>
      <computingResource class="Processor" count="2">
        <profile><powerProfile>
          <energyEstimationPlugin><name>example.energy.CPUEnergyEstimationPlugin</name></energyEstimationPlugin>
          <powerStates><powerState><name>ON</name><powerUsage>20</powerUsage></powerState><powerState><name>OFF</name><powerUsage>0</powerUsage></powerState></powerStates>
          <parameter name="pState"><property name="name"><value>P0</value></property><property name="frequency"><value>3000</value></property><property name="powerUsage"><value>130</value></property></parameter>
          <parameter name="pState"><property name="name"><value>P1</value></property><property name="frequency"><value>2400</value></property><property name="powerUsage"><value>90</value></property></parameter>
          <parameter name="pState"><property name="name"><value>P2</value></property><property name="frequency"><value>1800</value></property><property name="powerUsage"><value>62</value></property></parameter>
        </powerProfile></profile>
        <computingResource class="Core" count="4"/>
      </computingResource>
    </computingResourceTemplate>
  </templates>
</environment>
