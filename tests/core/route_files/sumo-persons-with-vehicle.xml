<?xml version="1.0" encoding="UTF-8"?>

<!-- generated on 2026-12-31T08:54:39.769828+00:00 by Eclipse SUMO sumo 1.29.0
<sumoConfiguration xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/sumoConfiguration.xsd">

    <input>
        <net-file value="n.net.xml"/>
        <route-files value="mix.rou.xml"/>
    </input>

    <output>
        <fcd-output value="v.xml"/>
        <fcd-output.attributes value="x,y,speed,vehicle"/>
        <person-fcd-output value="persons-with-vehicle.xml"/>
    </output>

    <time>
        <end value="26"/>
    </time>

    <report>
        <no-warnings value="true"/>
        <no-step-log value="true"/>
    </report>

</sumoConfiguration>
-->

<fcd-export xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xsi:noNamespaceSchemaLocation="http://sumo.dlr.de/xsd/fcd_file.xsd">
    <timestep time="0.00"/>
    <timestep time="1.00"/>
    <timestep time="2.00">
        <person id="anna" x="5.00" y="-4.80" speed="0.00" vehicle=""/>
    </timestep>
    <timestep time="3.00">
        <person id="anna" x="6.07" y="-4.80" speed="1.07" vehicle=""/>
        <person id="rider" x="15.00" y="-4.80" speed="0.00" vehicle=""/>
    </timestep>
    <timestep time="4.00">
        <person id="anna" x="7.36" y="-4.80" speed="1.29" vehicle=""/>
        <person id="rider" x="16.29" y="-4.80" speed="1.29" vehicle=""/>
    </timestep>
    <timestep time="5.00">
        <person id="anna" x="8.51" y="-4.80" speed="1.15" vehicle=""/>
        <person id="rider" x="17.65" y="-4.80" speed="1.36" vehicle=""/>
    </timestep>
    <timestep time="6.00">
        <person id="anna" x="9.62" y="-4.80" speed="1.11" vehicle=""/>
        <person id="rider" x="19.00" y="-7.20" speed="0.00" vehicle=""/>
        <person id="waiter" x="32.00" y="-4.80" speed="0.00" vehicle=""/>
        <container id="box" x="1.00" y="-4.20" speed="1.39" vehicle=""/>
    </timestep>
    <timestep time="7.00">
        <person id="anna" x="10.86" y="-4.80" speed="1.24" vehicle=""/>
        <person id="rider" x="19.00" y="-7.20" speed="0.00" vehicle=""/>
        <person id="waiter" x="33.03" y="-4.80" speed="1.03" vehicle=""/>
        <container id="box" x="2.39" y="-4.20" speed="1.39" vehicle=""/>
    </timestep>
    <timestep time="8.00">
        <person id="rider" x="19.00" y="-7.20" speed="0.00" vehicle=""/>
        <person id="waiter" x="34.18" y="-4.80" speed="1.15" vehicle=""/>
    </timestep>
    <timestep time="9.00">
        <person id="rider" x="19.00" y="-7.20" speed="0.00" vehicle=""/>
        <person id="waiter" x="35.00" y="-7.20" speed="0.00" vehicle=""/>
    </timestep>
    <timestep time="10.00">
        <person id="rider" x="19.00" y="-7.20" speed="0.00" vehicle=""/>
        <person id="waiter" x="35.00" y="-7.20" speed="0.00" vehicle=""/>
    </timestep>
    <timestep time="11.00">
        <person id="rider" x="19.00" y="-7.20" speed="0.00" vehicle=""/>
        <person id="waiter" x="35.00" y="-7.20" speed="0.00" vehicle=""/>
    </timestep>
    <timestep time="12.00">
        <person id="rider" x="22.00" y="-1.60" speed="0.07" vehicle="bus"/>
        <person id="waiter" x="35.00" y="-4.80" speed="0.00" vehicle=""/>
    </timestep>
    <timestep time="13.00">
        <person id="rider" x="22.00" y="-1.60" speed="0.00" vehicle="bus"/>
        <person id="waiter" x="36.05" y="-4.80" speed="1.05" vehicle=""/>
    </timestep>
    <timestep time="14.00">
        <person id="rider" x="23.76" y="-1.60" speed="1.76" vehicle="bus"/>
        <person id="waiter" x="37.10" y="-4.80" speed="1.05" vehicle=""/>
    </timestep>
    <timestep time="15.00">
        <person id="rider" x="27.65" y="-1.60" speed="3.89" vehicle="bus"/>
    </timestep>
    <timestep time="16.00">
        <person id="rider" x="33.05" y="-1.60" speed="5.50" vehicle="bus"/>
    </timestep>
    <timestep time="17.00">
        <person id="rider" x="40.53" y="-1.60" speed="7.48" vehicle="bus"/>
    </timestep>
    <timestep time="18.00">
        <person id="rider" x="46.27" y="-1.60" speed="5.73" vehicle="bus"/>
    </timestep>
    <timestep time="19.00">
        <person id="rider" x="49.83" y="-1.60" speed="3.56" vehicle="bus"/>
    </timestep>
    <timestep time="20.00">
        <person id="rider" x="49.96" y="-1.60" speed="0.13" vehicle="bus"/>
    </timestep>
    <timestep time="21.00">
        <person id="rider" x="49.99" y="-4.80" speed="0.00" vehicle=""/>
    </timestep>
    <timestep time="22.00">
        <person id="rider" x="51.41" y="-4.80" speed="1.42" vehicle=""/>
    </timestep>
    <timestep time="23.00">
        <person id="rider" x="52.90" y="-4.80" speed="1.49" vehicle=""/>
    </timestep>
    <timestep time="24.00">
        <person id="rider" x="54.14" y="-4.80" speed="1.24" vehicle=""/>
    </timestep>
    <timestep time="25.00">
        <person id="late" x="1.00" y="-4.80" speed="0.00" vehicle=""/>
    </timestep>
</fcd-export>
